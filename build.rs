//! Links the binary for a quick start, which is a third of the time of a small edit or a hook.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Each library that Rust asks for, and the static archives that stand in for it.
const ARCHIVES: [(&str, &[&str]); 7] = [
    ("c", &["libc.a", "libgcc.a", "libgcc_eh.a"]),
    ("gcc_s", &["libgcc_eh.a"]),
    ("m", &["libm.a"]),
    ("dl", &["libdl.a"]),
    ("rt", &["librt.a"]),
    ("util", &["libutil.a"]),
    ("pthread", &["libpthread.a"]),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=EDITGATE_LINK_DYNAMICALLY");
    let setting = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") != "linux" || setting("ENV") != "gnu" || setting("FEATURE").contains("crt-static") {
        return;
    }
    // The parsers' tables hold some 30,000 pointers, which the loader of a position-independent
    // executable has to patch on every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if let Some(folder) = static_libraries() {
        println!("cargo::rustc-link-arg-bins=-static");
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}

/// A folder in which the linker finds the static C library before the shared one, if this is a
/// release for this machine and it has one. `crt-static` does the same, but a package cannot turn it on.
fn static_libraries() -> Option<PathBuf> {
    let is_native = env::var("HOST") == env::var("TARGET") && env::var_os("RUSTC_LINKER").is_none();
    if !is_native || env::var("PROFILE").ok()? != "release" || env::var_os("EDITGATE_LINK_DYNAMICALLY").is_some() {
        return None;
    }
    let quoted_path = |archive: &&str| {
        let path = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?.stdout;
        let path = String::from_utf8(path).ok()?;
        path.starts_with('/').then(|| format!("\"{}\" ", path.trim_end()))
    };
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    for (name, archives) in ARCHIVES {
        let paths: String = archives.iter().map(quoted_path).collect::<Option<_>>()?;
        fs::write(folder.join(format!("lib{name}.a")), format!("GROUP({paths})")).ok()?;
    }
    Some(folder)
}
