//! CARAFE, and its gradients.

mod cpu;
mod gpu;

use super::CarafeOptions;
use super::limits::{check_count, product};
use crate::cuda::kernels::sampling::carafe::Reassembly;
use crate::error::Result;
use crate::ops::{Call, Path};
use crate::tensor::{Dtype, Tensor, View};

/// The tensor of a `Reassembly` that is computed. The latter two are gradients, and so is `out` then.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Out,
    Input,
    Masks,
}

impl Reassembly {
    fn new(input: &Tensor, masks: &Tensor, out: &Tensor, options: CarafeOptions) -> Result<Self> {
        let side = options.kernel_size;
        ensure!(
            side % 2 == 1 && side < 1 << 15,
            INB_ERROR_INVALID_ARGUMENT,
            "options.kernel_size is {side}; it must be odd, positive and below 32768"
        );
        let ([images, channels, height, width], taps) =
            (input.view().shape(), (side * side) as usize);
        let [_, planes, down, across] = masks.view().shape();
        ensure!(
            planes != 0 && planes.is_multiple_of(taps) && channels.is_multiple_of(planes / taps),
            INB_ERROR_SHAPE,
            "masks has shape {:?}; M must be {taps} times a number of groups that divides the \
             input's {channels} channels",
            masks.shape()
        );
        let scale = down.checked_div(height).or(across.checked_div(width)).unwrap_or(1).max(1);
        ensure!(
            [down, across] == [scale * height, scale * width],
            INB_ERROR_SHAPE,
            "masks has shape {:?}; its sides must be one whole multiple of the input's {height} and {width}",
            masks.shape()
        );
        check_count(masks, "pixels in an image", down * across)?;
        let patches = [images, channels.max(planes), height, width.div_ceil(32)];
        check_count(input, "runs of 32 pixels", product(&patches))?;
        let (side, scale, groups) = (side as u32, scale as u32, (planes / taps) as u32);
        Ok(Self { input: input.view(), masks: masks.view(), out: out.view(), side, scale, groups })
    }

    fn result(&self, wanted: Wanted) -> View<4> {
        match wanted {
            Wanted::Out => self.out,
            Wanted::Input => self.input,
            Wanted::Masks => self.masks,
        }
    }
}

fn run(jobs: &[Option<(Reassembly, Wanted)>], dtype: Dtype, call: &Call, path: Path) -> Result<()> {
    let mut jobs =
        jobs.iter().flatten().filter(|(job, wanted)| !job.result(*wanted).shape().contains(&0));
    match path {
        Path::Cpu if dtype == Dtype::F64 => cpu::run::<f64>(jobs, call),
        Path::Cpu => cpu::run::<f32>(jobs, call),
        Path::Gpu(gpu) => {
            jobs.try_for_each(|&(job, wanted)| gpu::launch(&gpu, job, wanted))?;
            gpu.finish()
        }
    }
}

pub fn carafe(
    input: Tensor,
    masks: Tensor,
    options: CarafeOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    run(
        &[Some((Reassembly::new(&input, &masks, &out, options)?, Wanted::Out))],
        out.dtype(),
        call,
        path,
    )
}

pub fn carafe_backward(
    input: Tensor,
    masks: Tensor,
    grad_out: Tensor,
    options: CarafeOptions,
    grad_input: Option<Tensor>,
    grad_masks: Option<Tensor>,
    call: &Call,
    path: Path,
) -> Result<()> {
    let job = Reassembly::new(&input, &masks, &grad_out, options)?;
    let of_input = grad_input.map(|it| (Reassembly { input: it.view(), ..job }, Wanted::Input));
    let of_masks = grad_masks.map(|it| (Reassembly { masks: it.view(), ..job }, Wanted::Masks));
    run(&[of_input, of_masks], input.dtype(), call, path)
}
