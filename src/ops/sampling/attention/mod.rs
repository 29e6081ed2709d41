//! Multi-scale deformable attention, and its gradients.

mod cpu;
mod gpu;

use super::DeformAttentionOptions;
use super::crews::{chunks_of, tasks_of};
use super::levels::LevelTable;
use super::limits::{check_count, product};
use super::spread::Spreading;
use crate::cuda::Arena;
use crate::cuda::kernels::sampling::crews::CREW_LANES;
use crate::error::Result;
use crate::ops::precision::check_not_narrowed;
use crate::ops::{Call, Path, workspace_bytes};
use crate::tensor::{Dtype, Tensor, View};

struct Attention {
    values: View<4>,
    locations: View<6>,
    weights: View<5>,
    levels: LevelTable,
    has_open_border: bool,
}

impl Attention {
    fn new(
        operator: &'static str,
        inputs: [&Tensor; 5],
        options: DeformAttentionOptions,
    ) -> Result<Self> {
        let [values, shapes, starts, locations, weights] = inputs;
        check_not_narrowed(&[Some(locations), Some(weights)], values)?;
        let ([images, pixels, heads, channels], [_, queries, _, levels, points]) =
            (values.view().shape(), weights.view().shape());
        check_count(weights, "samples", product(&[images, queries, heads, levels, points]))?;
        check_count(
            values,
            "pixels over all images and heads",
            product(&[images, pixels.max(1), heads]),
        )?;
        let rows = [images, pixels.max(queries), heads, channels];
        let tiles = tasks_of(rows, chunks_of(channels.max(1)), CREW_LANES);
        check_count(values, "tiles of 64 rows by 32 channels", tiles)?;
        Ok(Self {
            values: values.view(),
            locations: locations.view(),
            weights: weights.view(),
            levels: LevelTable::new(operator, shapes, starts, pixels),
            has_open_border: options.open_border,
        })
    }
}

pub fn deform_attention(
    values: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    options: DeformAttentionOptions,
    out: Tensor,
    call: &Call,
    path: Path,
) -> Result<()> {
    let job = Attention::new(
        "deform_attention",
        [&values, &shapes, &starts, &locations, &weights],
        options,
    )?;
    match path {
        Path::Cpu if values.dtype() == Dtype::F64 => cpu::attend::<f64>(&job, &out.view(), call),
        Path::Cpu => cpu::attend::<f32>(&job, &out.view(), call),
        Path::Gpu(gpu) => gpu::attend(gpu, &job, out.view(), call),
    }
}

pub struct Backward {
    attention: Attention,
    grad_out: Tensor,
}

/// Each may be absent.
struct Gradients {
    values: View<4>,
    locations: View<6>,
    weights: View<5>,
}

pub fn deform_attention_backward(
    values: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    grad_out: Tensor,
    options: DeformAttentionOptions,
) -> Result<Backward> {
    let inputs = [&values, &shapes, &starts, &locations, &weights];
    Ok(Backward {
        attention: Attention::new("deform_attention_backward", inputs, options)?,
        grad_out,
    })
}

impl Backward {
    fn carve(&self, arena: &mut Arena) -> Spreading {
        let Attention { values, weights, .. } = &self.attention;
        Spreading::carve(arena, product(&weights.shape()), values.shape(), values.dtype())
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.grad_out, |arena| self.carve(arena))
    }

    pub fn run(
        &self,
        grad_values: Option<Tensor>,
        grad_locations: Option<Tensor>,
        grad_weights: Option<Tensor>,
        call: &Call,
        path: Path,
    ) -> Result<()> {
        let out = Gradients {
            values: View::optional(grad_values.as_ref()),
            locations: View::optional(grad_locations.as_ref()),
            weights: View::optional(grad_weights.as_ref()),
        };
        match path {
            Path::Cpu if self.grad_out.dtype() == Dtype::F64 => {
                cpu::attend_back::<f64>(self, &out, call)
            }
            Path::Cpu => cpu::attend_back::<f32>(self, &out, call),
            Path::Gpu(gpu) => gpu::attend_back(gpu, self, out, call),
        }
    }
}
