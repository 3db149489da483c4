fn main() {
    // An RPATH comes before LD_LIBRARY_PATH, so the tool gets the library of its own install.
    println!("cargo::rustc-link-arg-bins=-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib");
    println!("cargo::rerun-if-changed=build.rs");
}
