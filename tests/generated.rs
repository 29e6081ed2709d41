//! The committed header and kernel images match the sources. `make generate` refreshes them.

use std::{env, fs};

#[test]
fn header_is_fresh() {
    let mut generated = Vec::new();
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    builder.generate().unwrap().write(&mut generated);
    if env::var_os("INBOUNDS_UPDATE").is_some() {
        fs::write("include/inbounds.h", &generated).unwrap();
    }
    assert!(fs::read("include/inbounds.h").unwrap() == generated, "run `make generate`");
}

#[test]
fn kernel_images_are_fresh() {
    assert_eq!(env!("INBOUNDS_STALE_IMAGES"), "", "run `make generate`");
}

/// cbindgen copies any `pub const`, however internal.
#[test]
fn header_defines_only_prefixed_names() {
    let header = fs::read_to_string("include/inbounds.h").unwrap();
    for name in header.lines().filter_map(|line| line.strip_prefix("#define ")) {
        assert!(name.starts_with("INB_") || name == "INBOUNDS_H", "{name}");
    }
}
