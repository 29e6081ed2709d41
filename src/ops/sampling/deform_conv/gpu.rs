//! Deformable convolution on a GPU: for each batch, stage the input, list the samples, and multiply.

use super::DeformConv;
use super::gpu_product::{Product, Tables, as_matrix, images_of};
use crate::cuda::kernels::sampling::deform_product::Corners;
use crate::cuda::{Arena, Array, Gpu};
use crate::error::Result;
use crate::ops::sampling::staging::Staging;
use crate::tensor::{Dtype, View};

pub struct Scratch {
    input: Staging,
    product: Product,
    corners: Array<Corners>,
}

/// f64 works its samples out as it goes.
fn listed_samples(job: &DeformConv, images: usize) -> usize {
    let of_image = job.deformation.offsets.shape()[1] / 2 * job.deformation.places();
    if job.input.dtype() == Dtype::F64 { 0 } else { images * of_image }
}

impl Scratch {
    pub fn carve(arena: &mut Arena, job: &DeformConv) -> Self {
        let images = job.batches(false).next().expect("there is a batch");
        Self {
            input: Staging::carve(arena, &job.by_segment(images_of(job.input.view(), &images))),
            product: Product::carve(arena, job, true),
            corners: arena.take(listed_samples(job, images.len())),
        }
    }
}

pub fn convolve(mut gpu: Gpu, job: &DeformConv, out: View<4>) -> Result<()> {
    let Scratch { input, product, corners } = gpu.scratch(|arena| Scratch::carve(arena, job))?;
    for images in job.batches(false) {
        let source = input.read(&gpu, job.by_segment(images_of(job.input.view(), &images)))?;
        let corners = corners.first(listed_samples(job, images.len()));
        product.prepare(&gpu, job, &images, &Tables { corners, ..Tables::empty() })?;
        let results = (images_of(out, &images), View::absent());
        product.launch(&gpu, job, &images, corners, as_matrix(source), results)?;
    }
    gpu.finish()
}
