//! Embeds one fatbin for each kernel file, and generates the table that names their kernels.
//!
//! A committed image is used while the hash beside it matches the sources; otherwise nvcc builds one.
//! `INBOUNDS_UPDATE=1` commits what nvcc built. `INBOUNDS_ARCHS=90` builds fewer targets, for tuning.

use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const NVCC_RELEASE: &str = "release 12.9";
const ARCHS: &str = "60 70 80 87 90 100 120";
const PTX_ARCH: &str = "60";
// Without implicit fused multiply-add, kernels round as the CPU path does. `-compress-all` is the
// scheme that drivers from 525 read; `--compress-mode` would need 550.
const FLAGS: &str = "-std=c++17 -O3 -DNDEBUG -fmad=false -Wno-deprecated-gpu-targets \
                     -Werror all-warnings -fatbin -Xfatbin -compress-all -Ikernels";

struct Image {
    name: String,
    fatbin: PathBuf,
    kernels: Vec<String>,
    stale: bool,
}

fn main() {
    println!("cargo:rerun-if-changed=kernels");
    println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,libinbounds.so.0");
    // A fork handler and thread-local destructors point into the library, so it must stay mapped.
    println!("cargo:rustc-cdylib-link-arg=-Wl,-z,nodelete");

    let archs = setting("INBOUNDS_ARCHS").unwrap_or(ARCHS.into());
    let update = setting("INBOUNDS_UPDATE").is_some();
    assert!(!update || archs == ARCHS, "committed images hold every target: unset INBOUNDS_ARCHS");
    let nvcc = setting("NVCC").unwrap_or("nvcc".into());

    let sources = kernel_files();
    let images: Vec<Image> = thread::scope(|scope| {
        let (nvcc, archs) = (&nvcc, &archs);
        let prepare = |source| scope.spawn(move || prepare_image(source, nvcc, archs, update));
        let jobs: Vec<_> = sources.iter().map(PathBuf::as_path).map(prepare).collect();
        jobs.into_iter().map(|job| job.join().expect("a kernel image is missing")).collect()
    });

    let stale: Vec<&str> = images.iter().filter(|i| i.stale).map(|i| i.name.as_str()).collect();
    println!("cargo:rustc-env=INBOUNDS_STALE_IMAGES={}", stale.join(" "));
    println!("cargo:rustc-env=INBOUNDS_BUILT_ARCHS={archs}");
    fs::write(out_dir().join("images.rs"), table(&images)).unwrap();
}

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").unwrap().into()
}

fn kernel_files() -> BTreeSet<PathBuf> {
    let list = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().map(|e| e.unwrap().path());
    let is_kernel_file = |path: &PathBuf| path.extension().is_some_and(|e| e == "cu");
    list("kernels".into()).flat_map(list).filter(is_kernel_file).collect()
}

/// The text between `prefix` and `end`, for each line of `file` that starts with `prefix`.
fn scan_lines(file: &Path, prefix: &str, end: char) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap_or_else(|e| panic!("{}: {e}", file.display()));
    let between = |line: &str| Some(line.strip_prefix(prefix)?.split(end).next()?.to_owned());
    text.lines().filter_map(between).collect()
}

fn collect_includes(file: PathBuf, seen: &mut BTreeSet<PathBuf>) {
    if seen.insert(file.clone()) {
        for header in scan_lines(&file, "#include \"", '"') {
            collect_includes(Path::new("kernels").join(header), seen);
        }
    }
}

fn fingerprint(source: &Path, archs: &str) -> String {
    let mut files = BTreeSet::new();
    collect_includes(source.into(), &mut files);
    let mut hash = Sha256::new();
    hash.update([NVCC_RELEASE, FLAGS, archs, PTX_ARCH].join("\n"));
    for file in files {
        hash.update(fs::read(file).unwrap());
    }
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>() + "\n"
}

fn prepare_image(source: &Path, nvcc: &str, archs: &str, update: bool) -> Image {
    let name = source.file_stem().unwrap().to_str().unwrap().to_owned();
    let wanted = fingerprint(source, archs);
    let stamp = |fatbin: &Path| fatbin.with_extension("sha256");
    let is_fresh = |fatbin: &Path| {
        fatbin.exists() && fs::read_to_string(stamp(fatbin)).is_ok_and(|found| found == wanted)
    };

    let committed = PathBuf::from(format!("kernels/prebuilt/{name}.fatbin"));
    let keep_local = !update && !is_fresh(&committed);
    let fatbin = if keep_local { out_dir().join(format!("{name}.fatbin")) } else { committed };
    if !is_fresh(&fatbin) {
        compile(source, &fatbin, nvcc, archs, update);
        fs::write(stamp(&fatbin), &wanted).unwrap();
    }
    let kernels = scan_lines(source, "INB_KERNEL(", ',');
    Image { name, fatbin: fatbin.canonicalize().unwrap(), kernels, stale: keep_local }
}

fn compile(source: &Path, fatbin: &Path, nvcc: &str, archs: &str, for_commit: bool) {
    let Ok(version) = Command::new(nvcc).arg("--version").output() else {
        panic!(
            "{} differs from its image in kernels/prebuilt, and `{nvcc}` cannot be run. Install \
             nvcc {NVCC_RELEASE} (docs/development.md shows how) and put it on PATH or in NVCC.",
            source.display()
        );
    };
    let pinned = String::from_utf8_lossy(&version.stdout).contains(NVCC_RELEASE);
    assert!(pinned || !for_commit, "committed images come from nvcc {NVCC_RELEASE}");

    let status = Command::new(nvcc)
        .args(FLAGS.split_whitespace())
        .args(archs.split_whitespace().map(|a| format!("-gencode=arch=compute_{a},code=sm_{a}")))
        .arg(format!("-gencode=arch=compute_{PTX_ARCH},code=compute_{PTX_ARCH}"))
        .arg(source)
        .arg("-o")
        .arg(fatbin)
        .status();
    assert!(status.is_ok_and(|s| s.success()), "nvcc failed on {}", source.display());
}

fn table(images: &[Image]) -> String {
    let mut code = format!("pub static IMAGES: [Image; {}] = [\n", images.len());
    for Image { fatbin, kernels, .. } in images {
        let names: Vec<String> = kernels.iter().map(|kernel| format!("c{kernel:?}")).collect();
        let (fatbin, names) = (format!("&Aligned(*include_bytes!({fatbin:?}))"), names.join(", "));
        writeln!(code, "Image {{ fatbin: {fatbin}, kernels: &[{names}] }},").unwrap();
    }
    code += "];\n";
    for (image, Image { kernels, .. }) in images.iter().enumerate() {
        for (index, kernel) in kernels.iter().enumerate() {
            let value = format!("Kernel {{ image: {image}, index: {index} }}");
            writeln!(code, "pub const {}: Kernel = {value};", kernel.to_uppercase()).unwrap();
        }
    }
    code
}
