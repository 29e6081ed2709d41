//! The translation from CUDA to Rust either matches a C++ compiler's layout, or stops the build.

#[allow(dead_code)]
#[path = "../tools/boundary/mod.rs"]
mod boundary;

use std::io::Write;
use std::process::{Command, Stdio};

const PRELUDE: &str = "
#define FOR_HOST
#define DEVICE
#define INB_KERNEL(name, Params, threads, blocks) void name(Params p)
using u8 = unsigned char; using u32 = unsigned; using u64 = unsigned long long;
";

/// Translates a kernel file whose kernel takes `Params`, and compiles it with its assertions.
fn compiler_agrees(declarations: &str) -> bool {
    let source = format!("{PRELUDE}{declarations}\nINB_KERNEL(kernel, Params, 1, 1) {{}}\n");
    let translated = boundary::translate(&[("kernels/area/file.cu".into(), source.clone())].into());
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-fsyntax-only", "-w", "-x", "c++", "-"]).stdin(Stdio::piped());
    let mut process = compiler.stderr(Stdio::piped()).spawn().unwrap();
    let program = source + &translated.cuda_assertions();
    process.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
    let output = process.wait_with_output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() || errors.contains("static assertion failed"), "{errors}");
    output.status.success()
}

#[test]
fn layouts_and_values_are_the_compilers() {
    assert!(compiler_agrees(
        "FOR_HOST constexpr u32 kRows = 7 - 2 - 1, kColumns = (1 + kRows) * 3 / 2 << 1;
         namespace inner { constexpr u32 kRows = 9; FOR_HOST constexpr u32 kTwice = 2 * kRows; }
         FOR_HOST constexpr float kTiny = 0x1p-30f;
         enum Mode : u8 { kFirst = 3, kSecond };
         template <typename T> struct alignas(16) Pair { T a, b; };
         union Either { Pair<double> wide; u8 bytes[3]; };
         struct Base { Mode mode; const u8* data; };
         struct Params : Base {
           bool flag;  // struct Comment { u64 field; };
           DEVICE u32 method() const { return flag ? u32{1} : 0; }
           Either either;
           Pair<float> table[kRows][kColumns], last;
           u8 tail[sizeof(Base) + 1];
         };"
    ));
}

#[test]
fn a_layout_or_value_that_was_misread_fails_to_compile() {
    assert!(!compiler_agrees("#pragma pack(1)\nstruct Params { u8 a; u32 b; };"));
    assert!(!compiler_agrees("struct Params { u8 *a, b; };"));
    assert!(!compiler_agrees("FOR_HOST constexpr float kHalf = 1.f / 2; struct Params { u8 a; };"));
}

#[test]
#[should_panic(expected = "kernels/area/file: the host shares Params, but `long` cannot")]
fn an_unknown_type_is_named() {
    compiler_agrees("struct Params { long a; };");
}
