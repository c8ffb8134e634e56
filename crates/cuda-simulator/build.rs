//! Compiles the convert kernel's own source for the host.

fn main() {
    println!("cargo::rerun-if-changed=src/kernel.cpp");
    println!("cargo::rerun-if-changed=../pinfeed-cuda/src/kernel/convert.cu");
    cc::Build::new()
        .cpp(true)
        .cpp_link_stdlib(None)
        .flag("-fno-exceptions")
        .file("src/kernel.cpp")
        .compile("kernel");
}
