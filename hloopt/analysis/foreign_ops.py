"""What we know of ops that we carry but do not define: those that Pallas kernels hold.

An op that is not listed may do anything, and its regions may be closed to outer values. That
covers stores, DMAs, semaphores, barriers, random draws, and ops in which threads cooperate.
"""

from hloopt.core import attributes
from hloopt.core.interning import spell
from hloopt.core.nodes import ALLOCATES, ANY_EFFECT, PURE, READS, Op

_TABLE = {
    PURE: {
        "tpu": """all_reduce assume_layout assume_multiple bitcast bitcast_vreg concatenate
            broadcast_in_sublanes core_id create_mask create_subelement_mask device_id
            dynamic_gather dynamic_rotate erase_memref_layout extf fptosi fptoui gather
            internal_scratch iota iteration_bound mask_cast matmul memref_bitcast memref_reshape
            memref_slice memref_squeeze pack_elementwise pack_subelements pack_vmsk reciprocal
            reduce_index reinterpret_cast relayout repeat reshape roll_vectors rotate scan
            scan_count sem_barrier sitofp sort stochastic_convert stochastic_convert_elementwise
            subcore_id sublane_shuffle transpose truncf uitofp unpack_elementwise
            unpack_subelements unroll_vectors weird
            conv logistic memref_memory_space_is memref_pad reduce reduce_precision tile_size""",
        "mosaic_gpu": """assume_multiple broadcast_in_dim broadcasted_iota get_cluster_ref
            layout_cast reinterpret_cast slice_tmem tmem_layout_cast with_transforms
            vector_concat""",
        "gpu": """block_dim block_id cluster_block_id cluster_dim cluster_dim_blocks cluster_id
            dynamic_shared_memory global_id grid_dim lane_id thread_id""",
        "nvvm": "mapa prmt rcp.approx.ftz.f",
        "nvvm.read.ptx.sreg": "laneid cluster.ctarank cluster.nctarank",
        "llvm": """add addrspacecast and ashr bitcast extractelement extractvalue fadd fcmp fdiv
            fmul fneg fpext fptosi fptoui fptrunc frem fsub getelementptr icmp insertelement
            insertvalue inttoptr lshr mul or ptrtoint sdiv select sext shl shufflevector sitofp
            srem sub trunc udiv uitofp urem xor zext""",
        "llvm.mlir": "addressof constant poison undef zero",
        "vector": "splat",
        "tt": """addptr bitcast broadcast cat clampf dot dot_scaled expand_dims fp_to_fp gather
            get_num_programs get_program_id histogram int_to_ptr join make_range mulhiui
            precise_divf precise_sqrt ptr_to_int reduce reduce.return reshape scan scan.return
            splat split trans unsplat approx_divf""",
    },
    READS: {
        "tpu": """expand_load_vreg load shuffled_load strided_load vector_expand_load vector_load
            vector_load_idx""",
        "mosaic_gpu": "vector_load",
        "nvvm": "ldmatrix",
        "llvm": "load",
        "tt": "load",
    },
    ALLOCATES: {"tpu": "sem_alloc", "llvm": "alloca"},
}
_EFFECTS = {
    f"{prefix}.{name}": effects
    for effects, rows in _TABLE.items()
    for prefix, names in rows.items()
    for name in names.split()
}
_ORDINARY = {
    "volatile_": None,
    "ordering": attributes.integer(0),
    "isVolatile": attributes.boolean(False),
}
"""A load with any other value of these watches memory that others write."""

OPEN = frozenset(
    {"gpu.launch", "tpu.region", "tpu.trace", "mosaic_gpu.alloca_scope", "mosaic_gpu.run_scoped"}
)
"""The ops whose regions may use the values around them."""
TERMINATORS = frozenset({"tt.reduce.return", "tt.scan.return"})
"""The ops in the table that must stay, though they have no effect."""


def effects_of(op: Op) -> int:
    name, given = op.name, op.properties
    if name == "llvm.inline_asm":
        text = "".join(spell(given[key]) for key in ("asm_string", "constraints") if key in given)
        if "has_side_effects" in given or "~{memory}" in text:
            return ANY_EFFECT
        return READS if "[" in text else PURE  # PTX writes an address in brackets.
    if name in ("tt.extern_elementwise", "tt.elementwise_inline_asm"):
        return PURE if given.get("pure") is attributes.boolean(True) else ANY_EFFECT
    effects = _EFFECTS.get(name, op.effects)
    if effects == READS and any(
        given.get(key, usual) is not usual for key, usual in _ORDINARY.items()
    ):
        return ANY_EFFECT
    return effects
