// RUN: hloopt --target=avx2 --target=neon %s | filecheck %s
// RUN: not hloopt --target=avx51 %s 2>&1 | filecheck %s --check-prefix=WRONG

// CHECK: hloopt.target = {cores = 4 : i64, cpu = "generic", features = "+neon", triple = "aarch64-unknown-linux-gnu"}
// WRONG: error: unknown target 'avx51'; did you mean 'avx512'?
module {
}
