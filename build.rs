//! Embeds one compressed fatbin for each kernel file, and generates the Rust side of its kernels.
//!
//! A committed image is used while the stamp beside it matches the sources; otherwise nvcc builds one.
//! `INBOUNDS_UPDATE=1` commits what nvcc built. `INBOUNDS_ARCHS=90` builds fewer targets, for tuning.

#[path = "tools/boundary/mod.rs"]
mod boundary;

use boundary::{Boundary, GUARDED, Item};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const NVCC_RELEASE: &str = "release 12.9";
/// For a kernel file without `INB_TARGETS`.
const USUAL_TARGETS: &str = "sm_60, sm_70, sm_80, sm_87, sm_90, sm_100, sm_120, compute_60";
/// Any supported GPU can run this PTX.
const OLDEST_PTX: &str = "compute_60";
// Without implicit fused multiply-add, kernels round as the CPU path does. Whatever nvcc compressed
// would hide the likeness between architectures from our own compression.
const FLAGS: &str = "-std=c++17 -O3 -DNDEBUG -fmad=false -Wno-deprecated-gpu-targets \
                     -Werror all-warnings -fatbin --no-compress -Ikernels";

struct Settings {
    nvcc: String,
    /// Takes the place of each file's own list of machine code.
    archs: Option<String>,
    update: bool,
}

struct Image {
    name: String,
    targets: Vec<String>,
    boundary: Boundary,
    uses_dynamic_shared: bool,
    file: PathBuf,
    stamp: Stamp,
    stale: bool,
}

/// What an image was built from, and the length and CRC-32 of the fatbin in it.
struct Stamp {
    fingerprint: String,
    bytes: usize,
    checksum: u32,
}

fn main() {
    println!("cargo:rerun-if-changed=kernels");
    println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,libinbounds.so.0");
    // A fork handler and thread-local destructors point into the library, so it must stay mapped.
    println!("cargo:rustc-cdylib-link-arg=-Wl,-z,nodelete");

    let settings = &Settings {
        nvcc: setting("NVCC").unwrap_or("nvcc".into()),
        archs: setting("INBOUNDS_ARCHS"),
        update: setting("INBOUNDS_UPDATE").is_some(),
    };
    let is_partial = settings.archs.is_some();
    assert!(
        !(settings.update && is_partial),
        "committed images hold every target: unset INBOUNDS_ARCHS"
    );

    let images: Vec<Image> = thread::scope(|scope| {
        let prepare = |source: PathBuf| scope.spawn(move || prepare_image(&source, settings));
        let jobs: Vec<_> = kernel_files().into_iter().map(prepare).collect();
        jobs.into_iter().map(|job| job.join().expect("a kernel image is missing")).collect()
    });

    let stale: Vec<&str> = images.iter().filter(|i| i.stale).map(|i| i.name.as_str()).collect();
    println!("cargo:rustc-env=INBOUNDS_STALE_IMAGES={}", stale.join(" "));
    // A target such as sm_90a adds the instructions that only this one architecture has.
    let has =
        |image: &Image, t: &str| image.targets.iter().any(|own| own.trim_end_matches('a') == t);
    let mut machine_code = images[0].targets.clone();
    machine_code.retain(|t| t.starts_with("sm_") && images.iter().all(|image| has(image, t)));
    println!("cargo:rustc-env=INBOUNDS_MACHINE_CODE={}", machine_code.join(" "));
    write_rust(&images);
}

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").unwrap().into()
}

fn kernel_files() -> Vec<PathBuf> {
    let list = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().map(|e| e.unwrap().path());
    let is_kernel_file = |path: &PathBuf| path.extension().is_some_and(|e| e == "cu");
    let mut files: Vec<_> = list("kernels".into()).flat_map(list).filter(is_kernel_file).collect();
    files.sort();
    files
}

/// The text from each `prefix` that starts a line to the next `end`.
fn scan<'a>(text: &'a str, prefix: &str, end: char) -> Vec<&'a str> {
    text.split(&format!("\n{prefix}")).skip(1).filter_map(|rest| rest.split(end).next()).collect()
}

fn read_with_includes(file: PathBuf, texts: &mut BTreeMap<PathBuf, String>) {
    let text = fs::read_to_string(&file).unwrap_or_else(|e| panic!("{}: {e}", file.display()));
    if texts.insert(file, text.clone()).is_none() {
        for header in scan(&text, "#include \"", '"') {
            read_with_includes(Path::new("kernels").join(header), texts);
        }
    }
}

fn targets(source: &Path, text: &str, archs: Option<&str>) -> Vec<String> {
    let listed = scan(text, "INB_TARGETS(", ')').pop().unwrap_or(USUAL_TARGETS);
    let mut targets: Vec<String> = listed.split(',').map(|target| target.trim().into()).collect();
    let runs_anywhere = targets.iter().any(|target| target == OLDEST_PTX);
    assert!(runs_anywhere, "{}: INB_TARGETS must list {OLDEST_PTX}", source.display());
    if let Some(archs) = archs {
        let wanted = archs.split_whitespace().map(|arch| format!("sm_{arch}"));
        let own =
            |name: String| if listed.contains(&format!("{name}a")) { name + "a" } else { name };
        targets.retain(|target| !target.starts_with("sm_"));
        targets.extend(wanted.map(own));
    }
    targets
}

impl Stamp {
    fn read(image: &Path) -> Option<Self> {
        let text = fs::read_to_string(image.with_extension("stamp")).ok()?;
        let [fingerprint, bytes, checksum] = *text.lines().collect::<Vec<_>>() else { return None };
        let (bytes, checksum) = (bytes.parse().ok()?, checksum.parse().ok()?);
        image.exists().then(|| Self { fingerprint: fingerprint.into(), bytes, checksum })
    }

    fn write(&self, image: &Path) {
        let text = format!("{}\n{}\n{}\n", self.fingerprint, self.bytes, self.checksum);
        fs::write(image.with_extension("stamp"), text).unwrap();
    }
}

fn prepare_image(source: &Path, settings: &Settings) -> Image {
    let name = source.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut texts = BTreeMap::new();
    read_with_includes(source.into(), &mut texts);
    let targets = targets(source, &texts[source], settings.archs.as_deref());
    let boundary = boundary::translate(&texts);
    let include = format!("#include {:?}\n", source.strip_prefix("kernels").unwrap());
    let program = include + &boundary.cuda_assertions();

    // The assertions count too, so that a fresh image is one for which they held.
    let mut hash = Sha256::new();
    hash.update([NVCC_RELEASE, FLAGS, &targets.join(" "), &program].join("\n"));
    texts.values().for_each(|text| hash.update(text));
    let fingerprint: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    let fresh = |file: &Path| Stamp::read(file).filter(|stamp| stamp.fingerprint == fingerprint);

    let committed = PathBuf::from(format!("kernels/prebuilt/{name}.fatbin.br"));
    let stale = !settings.update && fresh(&committed).is_none();
    let file = if stale { out_dir().join(committed.file_name().unwrap()) } else { committed };
    let stamp = fresh(&file).unwrap_or_else(|| {
        let fatbin = compile(source, &program, &targets, settings);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, compress(&fatbin, settings.update)).unwrap();
        let (bytes, checksum) = (fatbin.len(), crc32fast::hash(&fatbin));
        let stamp = Stamp { fingerprint: fingerprint.clone(), bytes, checksum };
        stamp.write(&file);
        stamp
    });
    let uses_dynamic_shared = texts.values().any(|text| text.contains("dynamic_shared<"));
    Image {
        name,
        targets,
        boundary,
        uses_dynamic_shared,
        file: file.canonicalize().unwrap(),
        stamp,
        stale,
    }
}

/// `program` includes `source`.
fn compile(source: &Path, program: &str, targets: &[String], settings: &Settings) -> Vec<u8> {
    let Settings { nvcc, update, .. } = settings;
    let Ok(version) = Command::new(nvcc).arg("--version").output() else {
        panic!(
            "{} differs from its image in kernels/prebuilt, and `{nvcc}` cannot be run. Install \
             nvcc {NVCC_RELEASE} (docs/development.md shows how) and put it on PATH or in NVCC.",
            source.display()
        );
    };
    let pinned = String::from_utf8_lossy(&version.stdout).contains(NVCC_RELEASE);
    assert!(pinned || !update, "committed images come from nvcc {NVCC_RELEASE}");

    let input = out_dir().join(source.file_name().unwrap());
    let fatbin = input.with_extension("fatbin");
    fs::write(&input, program).unwrap();
    let flag =
        |code: &String| format!("-gencode=arch={},code={code}", code.replace("sm", "compute"));
    let status = Command::new(nvcc)
        .args(FLAGS.split_whitespace())
        .args(targets.iter().map(flag))
        .arg(&input)
        .arg("-o")
        .arg(&fatbin)
        .status();
    assert!(status.is_ok_and(|s| s.success()), "nvcc failed on {}", source.display());
    fs::read(fatbin).unwrap()
}

/// Only a committed image is worth the slow search. A window of 4 MiB reaches back to the same
/// kernel's code for the architecture before.
fn compress(mut fatbin: &[u8], for_commit: bool) -> Vec<u8> {
    let (quality, mut compressed) = (if for_commit { 11 } else { 1 }, Vec::new());
    let options = brotli::enc::BrotliEncoderParams { quality, lgwin: 22, ..Default::default() };
    brotli::BrotliCompress(&mut fatbin, &mut compressed, &options).unwrap();
    compressed
}

fn write_rust(images: &[Image]) {
    let (mut table, mut constants) = (String::new(), String::new());
    for (number, image) in images.iter().enumerate() {
        let Image { name, boundary, uses_dynamic_shared, file, stamp, .. } = image;
        let (Stamp { bytes, checksum, .. }, mut names) = (stamp, String::new());
        for (index, (kernel, params)) in boundary.kernels.iter().enumerate() {
            let constant = format!("pub const {}: Kernel<{params}>", kernel.to_uppercase());
            constants += &format!(
                "{constant} = Kernel::new({number}, {index});
"
            );
            names += &format!("c{kernel:?}, ");
        }
        table += &format!(
            "Image {{ name: {name:?}, compressed: include_bytes!({file:?}), bytes: {bytes}, \
             checksum: {checksum}, kernels: &[{names}], uses_dynamic_shared: {uses_dynamic_shared} }},
"
        );
    }
    let write = |name: &str, code: String| {
        let notice = "// Generated by build.rs from the sources in kernels/.\n";
        fs::write(out_dir().join(format!("{name}.rs")), notice.to_owned() + &code).unwrap();
    };
    let mut items: Vec<&Item> = images.iter().flat_map(|image| &image.boundary.rust).collect();
    items.sort();
    items.dedup();
    for (name, _) in GUARDED {
        let assertions: Vec<_> = items.extract_if(.., |(module, _)| module[0] == name).collect();
        write(name, boundary::nest(&assertions, 1));
    }
    let table = format!("pub static IMAGES: [Image; {}] = [\n{table}];\n", images.len());
    write("kernels", table + &constants + &boundary::nest(&items, 0));
}
