//! The committed header, Lua declarations and kernel images match the sources. `make generate` refreshes them.

use std::{env, fs};

fn assert_fresh(path: &str, generated: &str) {
    if env::var_os("INBOUNDS_UPDATE").is_some() {
        fs::write(path, generated).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == generated, "{path} is stale: run `make generate`");
}

/// The header as LuaJIT's FFI can read it, which has no preprocessor.
fn lua_declarations(header: &str) -> String {
    let mut text = String::from("-- Generated from inbounds.h by `make generate`.\nreturn [[\n");
    let is_skipped = |line: &str| {
        line.is_empty() || line.starts_with(['#', '/']) || line.contains("extern \"C\"")
    };
    for line in header.lines() {
        if let Some((name, value)) = line.strip_prefix("#define ").and_then(|l| l.split_once(' ')) {
            text += &format!("enum {{ {name} = {value} }};\n");
        } else if !is_skipped(line.trim_start()) {
            text += &format!("{line}\n");
        }
    }
    text + "]]\n"
}

#[test]
fn header_and_lua_declarations_are_fresh() {
    let mut generated = Vec::new();
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    builder.generate().unwrap().write(&mut generated);
    let header = String::from_utf8(generated).unwrap();
    // cbindgen copies any `pub const`, however internal.
    for name in header.lines().filter_map(|line| line.strip_prefix("#define ")) {
        assert!(name.starts_with("INB_") || name == "INBOUNDS_H", "{name}");
    }
    assert_fresh("include/inbounds.h", &header);
    assert_fresh("bindings/lua/inbounds/declarations.lua", &lua_declarations(&header));
}

#[test]
fn kernel_images_are_fresh() {
    assert_eq!(env!("INBOUNDS_STALE_IMAGES"), "", "run `make generate`");
}

/// Every version of an image stays in the history.
#[test]
fn kernel_images_are_within_their_budget() {
    let files = fs::read_dir("kernels/prebuilt").unwrap();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes <= 16_000_000, "kernels/prebuilt holds {bytes} bytes");
}
