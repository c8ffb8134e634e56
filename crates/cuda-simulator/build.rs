//! Compiles the kernels' own source for the host.

fn main() {
    println!("cargo::rerun-if-changed=src/kernel.cpp");
    println!("cargo::rerun-if-changed=../pinfeed-cuda/src/kernel");
    cc::Build::new()
        .cpp(true)
        .cpp_link_stdlib(None)
        .flags(["-fno-exceptions", "-fno-strict-aliasing", "-ffp-contract=off", "-Wno-unknown-pragmas"])
        .file("src/kernel.cpp")
        .compile("kernel");
}
