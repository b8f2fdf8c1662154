"""A program that does nothing but multiply and add in registers, to measure the machine's peak."""

import hloopt
from hloopt.targets.target import host

CHAINS = 12
"""Independent sums: more than the latency of the instruction times the units that run it."""
STEPS = 100_000
TASKS_PER_THREAD = 8


def peak_program(threads):
    """A call that runs it on this many threads, and the floating-point operations in that."""
    lanes, tasks = host().vector_bits // 32, TASKS_PER_THREAD * threads
    vector, table = f"vector<{lanes}xf32>", f"memref<{tasks}x{CHAINS}x{lanes}xf32>"

    def each(line, separator="\n"):
        return separator.join(line.replace("$", str(chain)) for chain in range(CHAINS))

    text = f"""
    func.func @main(%sums: {table} {{bufferize.result}}) {{
      {each("%c$ = arith.constant $ : index")}
      {each(f"%start$ = arith.constant dense<$.5> : {vector}")}
      %tasks = arith.constant {tasks} : index
      %steps = arith.constant {STEPS} : index
      %factor = arith.constant dense<0.75> : {vector}
      scf.parallel (%task) = (%c0) to (%tasks) step (%c1) {{
        %final:{CHAINS} = scf.for %step = %c0 to %steps step %c1
            iter_args({each("%x$ = %start$", ", ")}) -> ({each(vector, ", ")}) {{
          {each(f"%y$ = vector.fma %x$, %factor, %factor : {vector}")}
          scf.yield {each("%y$", ", ")} : {each(vector, ", ")}
        }}
        {each(f"vector.store %final#$, %sums[%task, %c$, %c0] : {table}, {vector}")}
      }}
      return
    }}"""
    return hloopt.compile(text, "--lowering", threads=threads), 2 * lanes * CHAINS * STEPS * tasks
