//! The text for bug reports: version, driver, devices and the code that each will run.

use crate::cuda::{self, Device};
use crate::error::Result;

pub fn report() -> String {
    let mut lines = vec![
        format!("inbounds {} for {}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH),
        format!("kernels: {} and PTX", env!("INBOUNDS_MACHINE_CODE")),
    ];
    for name in ["CUDA_VISIBLE_DEVICES", "CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT"] {
        lines.extend(std::env::var_os(name).map(|value| format!("{name}={}", value.display())));
    }
    if let Err(error) = describe_gpus(&mut lines) {
        lines.push(format!("no GPU: {}", error.message));
        lines.push("host tensors run on the CPU".into());
    }
    lines.join("\n") + "\n"
}

fn describe_gpus(lines: &mut Vec<String>) -> Result<()> {
    let version = cuda::driver()?.version()?;
    let release = driver_release().map_or(String::new(), |release| format!("release {release}, "));
    lines.push(format!("driver: {release}CUDA {}.{}", version / 1000, version % 1000 / 10));
    for device in cuda::devices()? {
        let text = describe(device).unwrap_or_else(|error| error.message);
        lines.push(format!("device {}: {text}", device.ordinal));
    }
    Ok(())
}

/// The driver API has no call for this.
fn driver_release() -> Option<String> {
    let text = std::fs::read_to_string("/proc/driver/nvidia/version").ok()?;
    let is_release = |word: &&str| word.contains('.') && word.starts_with(char::is_numeric);
    text.split_whitespace().find(is_release).map(str::to_owned)
}

fn describe(device: &Device) -> Result<String> {
    let (major, minor) = device.compute_capability()?;
    let name_code = |(binary, source): (u32, u32)| match binary == source {
        true => format!("sm_{binary} machine code"),
        false => format!("compute_{source} PTX, compiled for sm_{binary}"),
    };
    let code = match cuda::helpers::loaded_code(device) {
        Ok(kinds) => {
            format!("runs {}", Vec::from_iter(kinds.into_iter().map(name_code)).join(", and "))
        }
        Err(error) => format!("cannot be used: {}", error.message),
    };
    Ok(format!(
        "{}, compute capability {major}.{minor}, {} multiprocessors, {} MiB; {code}",
        device.name()?,
        device.multiprocessors,
        device.memory_bytes()? >> 20
    ))
}
