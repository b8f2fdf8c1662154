// RUN: hloopt --target=avx2 --target=neon %s | filecheck %s
// RUN: not hloopt --target=avx51 %s 2>&1 | filecheck %s --check-prefix=WRONG
// RUN: hloopt --target="avx2 cores=64 l1=48k l2=2MiB l3=0 line=128" %s | hloopt | filecheck %s --check-prefix=SIZED
// RUN: not hloopt --target="avx2 l2=big" %s 2>&1 | filecheck %s --check-prefix=SIZE
// RUN: not hloopt --target=cores=0 %s 2>&1 | filecheck %s --check-prefix=CORES

// SIZED: {cores = 64 : i64, cpu = "x86-64-v3", features = "{{.*}}", l1 = 49152 : i64, l2 = 2097152 : i64, l3 = 0 : i64, line = 128 : i64, triple
// SIZE: error: --target: 'l2' takes a whole number from 1024 to 1073741824, not 'big'
// CORES: error: --target: 'cores' takes a whole number from 1 to 256, not '0'
// CHECK: hloopt.target = {cores = 4 : i64, cpu = "generic", features = "+neon", triple = "aarch64-unknown-linux-gnu"}
// WRONG: error: unknown target 'avx51'; did you mean 'avx512'?
// WRONG: note: neon is AArch64 Linux
module {
}
