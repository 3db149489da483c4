//! Lists the kernels and their headers, so that the library can embed them.

use std::fs;
use std::path::{Path, PathBuf};

fn list(root: &Path, folder: &Path, entries: &mut Vec<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("jit") {
            list(root, &path, entries);
        } else if path.extension().is_some_and(|extension| extension == "hip" || extension == "h") {
            entries.push(format!("({:?}, include_str!({path:?})),", path.strip_prefix(root).unwrap()));
        }
    }
}

fn main() {
    let [root, out] = ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(|name| PathBuf::from(std::env::var_os(name).unwrap()));
    let (root, mut entries) = (root.join("src"), Vec::new());
    list(&root, &root, &mut entries);
    entries.sort();
    fs::write(out.join("sources.rs"), format!("&[{}]", entries.join("\n"))).unwrap();
    println!("cargo::rerun-if-changed=src");
}
