//! Deformable convolution, and its gradients.

mod cpu;
mod gpu;
mod gpu_gradients;
mod gpu_product;

use super::DeformConvOptions;
use super::limits::{check_count, check_map, product};
use super::staging::{check_stageable, padded};
use crate::cuda::kernels::sampling::deformation::{Channels, Deformation};
use crate::cuda::kernels::sampling::levels::LONGEST_SIDE;
use crate::error::Result;
use crate::ops::precision::check_not_narrowed;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};
use num_integer::gcd;

pub struct DeformConv {
    input: Tensor,
    weight: View<4>,
    bias: View<1>,
    deformation: Deformation,
    channels: Channels,
}

fn read_pair(name: &str, pair: [i32; 2], least: i32) -> Result<[u32; 2]> {
    ensure!(
        pair.iter().all(|value| (least..=LONGEST_SIDE as i32).contains(value)),
        INB_ERROR_INVALID_ARGUMENT,
        "options.{name} is {pair:?}; each must be from {least} to {LONGEST_SIDE}"
    );
    Ok(pair.map(|value| value as u32))
}

impl Deformation {
    fn taps(&self) -> usize {
        (self.kernel[0] * self.kernel[1]) as usize
    }

    fn places(&self) -> usize {
        product(&self.offsets.shape()[2..])
    }

    fn sides(&self) -> [usize; 2] {
        [self.height, self.width].map(|side| side as usize)
    }

    /// Those of a plain convolution. They are 0 where the kernel does not fit.
    fn output_sides(&self) -> [usize; 2] {
        [0, 1].map(|axis| {
            let reach = self.dilation[axis] as usize * (self.kernel[axis] as usize - 1) + 1;
            let room = (self.sides()[axis] + 2 * self.padding[axis] as usize).checked_sub(reach);
            room.map_or(0, |room| room / self.stride[axis] as usize + 1)
        })
    }
}

/// The groups of the weight, and those of the offsets.
fn groups_of(input: &Tensor, offsets: &Tensor, weight: &Tensor) -> Result<[usize; 2]> {
    let ([_, channels, ..], [_, steps, ..]) =
        (input.view::<4>().shape(), offsets.view::<4>().shape());
    let [outputs, inputs, rows, columns] = weight.view().shape();
    let groups = channels.checked_div(inputs).unwrap_or(1);
    ensure!(
        groups != 0 && groups * inputs == channels && outputs.is_multiple_of(groups),
        INB_ERROR_SHAPE,
        "weight has shape {:?}; the input's {channels} channels must be a whole number of groups \
         of I, and O a multiple of that number",
        weight.shape()
    );
    let offset_groups = steps / (2 * rows * columns);
    ensure!(
        offset_groups != 0
            && offset_groups * 2 * rows * columns == steps
            && channels.is_multiple_of(offset_groups),
        INB_ERROR_SHAPE,
        "offsets has shape {:?}; D must be 2 * {rows} * {columns} times a number of groups that \
         divides the input's {channels} channels",
        offsets.shape()
    );
    Ok([groups, offset_groups])
}

pub fn deform_conv(
    input: Tensor,
    offsets: Tensor,
    weight: Tensor,
    mask: Option<Tensor>,
    bias: Option<Tensor>,
    options: DeformConvOptions,
) -> Result<DeformConv> {
    check_not_narrowed(&[Some(&offsets), Some(&weight), bias.as_ref()], &input)?;
    check_map(&input)?;
    let [groups, offset_groups] = groups_of(&input, &offsets, &weight)?;
    let ([_, channels, height, width], dtype) = (input.view().shape(), input.dtype());
    let [outputs, inputs, rows, columns] = weight.view().shape();
    let deformation = Deformation {
        offsets: offsets.view(),
        mask: View::optional(mask.as_ref()),
        height: height as u32,
        width: width as u32,
        kernel: [rows as u32, columns as u32],
        stride: read_pair("stride", options.stride, 1)?,
        padding: read_pair("padding", options.padding, 0)?,
        dilation: read_pair("dilation", options.dilation, 1)?,
        offset_groups: offset_groups as u32,
        has_open_border: options.open_border,
    };
    let sides = deformation.output_sides();
    ensure!(
        deformation.offsets.shape()[2..] == sides,
        INB_ERROR_SHAPE,
        "offsets has shape {:?}; its height and width must be the output's, which are {sides:?}",
        offsets.shape()
    );
    let segment = gcd(inputs, channels / offset_groups).max(1);
    let padded_inputs = inputs / segment * padded(segment, dtype);
    let (taps, padded_outputs) = (deformation.taps(), padded(outputs / groups, dtype));
    let lists = product(&[height * width + 1, offset_groups]);
    check_count(&input, "pixels in an image over all offset groups", lists)?;
    let samples = product(&[deformation.places(), taps, groups.max(offset_groups)]);
    check_count(&offsets, "samples in an image over all groups", samples)?;
    let elements = product(&[groups, taps, padded_inputs.max(1), padded_outputs.max(1)]);
    check_count(&weight, "elements once padded", elements)?;
    let channels = Channels {
        groups: groups as u32,
        segment: segment as u32,
        padded_segment: padded(segment, dtype) as u32,
        padded_inputs: padded_inputs as u32,
        outputs: (outputs / groups) as u32,
        padded_outputs: padded_outputs as u32,
    };
    let (weight, bias) = (weight.view(), View::optional(bias.as_ref()));
    let job = DeformConv { input, weight, bias, deformation, channels };
    check_stageable(&job.input, &job.by_segment(job.input.view()))?;
    check_count(&offsets, "tiles of 64 places by 16 columns in an image", job.tiles_of_image())?;
    Ok(job)
}

impl DeformConv {
    /// The input, or its gradient.
    fn by_segment(&self, map: View<4>) -> View<5> {
        let segment = self.channels.segment as usize;
        map.split(1, [map.shape()[1] / segment, segment])
    }

    /// The output's gradient.
    fn by_group(&self, map: View<4>) -> View<5> {
        map.split(1, [self.channels.groups as usize, self.channels.outputs as usize])
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.input, |arena| gpu::Scratch::carve(arena, self))
    }

    pub fn run(&self, out: Tensor, call: &Call, path: Path) -> Result<()> {
        match path {
            _ if out.extent().is_empty() => Ok(()),
            Path::Cpu if out.dtype() == Dtype::F64 => cpu::convolve::<f64>(self, out.view(), call),
            Path::Cpu => cpu::convolve::<f32>(self, out.view(), call),
            Path::Gpu(gpu) => gpu::convolve(gpu, self, out.view()),
        }
    }
}

pub struct Backward {
    job: DeformConv,
    grad_out: View<4>,
}

/// Each may be absent.
struct Gradients {
    input: View<4>,
    offsets: View<4>,
    weight: View<4>,
    mask: View<4>,
    bias: View<1>,
}

impl Gradients {
    fn are_of_samples(&self) -> bool {
        self.offsets.is_present() || self.mask.is_present()
    }

    fn need_grad_columns(&self) -> bool {
        self.input.is_present() || self.are_of_samples()
    }
}

pub fn deform_conv_backward(
    input: Tensor,
    offsets: Tensor,
    weight: Tensor,
    grad_out: Tensor,
    mask: Option<Tensor>,
    options: DeformConvOptions,
) -> Result<Backward> {
    let job = deform_conv(input, offsets, weight, mask, None, options)?;
    check_stageable(&grad_out, &job.by_group(grad_out.view()))?;
    Ok(Backward { job, grad_out: grad_out.view() })
}

impl Backward {
    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.job.input, |arena| gpu_gradients::Scratch::carve(arena, self))
    }

    pub fn run(
        &self,
        grad_input: Option<Tensor>,
        grad_offsets: Option<Tensor>,
        grad_weight: Option<Tensor>,
        grad_mask: Option<Tensor>,
        grad_bias: Option<Tensor>,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let wanted = |tensor: Option<Tensor>| tensor.filter(|it| !it.extent().is_empty());
        let [input, offsets, weight, mask] = [grad_input, grad_offsets, grad_weight, grad_mask]
            .map(|tensor| View::optional(wanted(tensor).as_ref()));
        let bias = View::optional(wanted(grad_bias).as_ref());
        let out = Gradients { input, offsets, weight, mask, bias };
        match path {
            _ if !(out.need_grad_columns() || weight.is_present() || bias.is_present()) => Ok(()),
            Path::Cpu if self.grad_out.dtype() == Dtype::F64 => {
                cpu::gradients::<f64>(self, &out, call)
            }
            Path::Cpu => cpu::gradients::<f32>(self, &out, call),
            Path::Gpu(gpu) => gpu_gradients::run(gpu, self, &out),
        }
    }
}
