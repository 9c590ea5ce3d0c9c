//! Links the binary for a quick start, which is a third of the time of a small edit or a hook.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        // The parsers' tables hold some 30,000 pointers, which the loader of a position-independent
        // executable has to patch on every start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With its own copy of the unwinder, it has one shared library less to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-Bstatic,-lgcc_eh,--pop-state");
    }
}
