//! The gradients of deformable convolution on a GPU.
//!
//! For each batch, a product gives the gradient of the columns. That is spread over the input, and
//! weighed against the samples' corners for the offsets and the mask. The same kernel leaves the
//! columns themselves in its place, for the product that gives the weight's gradient.

use super::gpu_product::{Product, Tables, as_matrix, images_of};
use super::{Backward, Gradients};
use crate::cuda::kernels::sampling::deform_gradients::{
    BiasGradient, CREW_PLACES, FINISHING_THREADS, Finishing, WEIGHING_CREWS, Weighing,
};
use crate::cuda::kernels::sampling::levels::LevelTable;
use crate::cuda::kernels::sparse::pairs::{PairList, PairSums};
use crate::cuda::{Arena, Array, Gpu, kernels as k};
use crate::error::Result;
use crate::ops::sampling::limits::product;
use crate::ops::sampling::spread::Spreading;
use crate::ops::sampling::staging::Staging;
use crate::ops::sparse::pair_product::PairProduct;
use crate::tensor::{Dtype, View};
use std::ops::Range;

pub struct Scratch {
    /// It serves the input's gradient first, and then the input.
    input: Staging,
    grad_out: Staging,
    columns: usize,
    product: Product,
    spreading: Spreading,
    /// None for f64.
    pairs: Option<PairProduct>,
    of_earlier_batches: Array<f64>,
}

impl Backward {
    /// The taps of the product over pairs, and its output and input channels.
    fn weight_sums(&self) -> [usize; 3] {
        let channels = self.job.channels;
        let taps = self.job.deformation.taps() * channels.groups as usize;
        [taps, channels.outputs as usize, channels.padded_inputs as usize]
    }

    /// The shape of a map's or the columns' packed rows, by offset group.
    fn by_offset_group(&self, images: usize, rows: usize) -> [usize; 4] {
        let groups = self.job.deformation.offset_groups as usize;
        [images, rows, groups, self.job.padded_channels() / groups]
    }
}

impl Scratch {
    pub fn carve(arena: &mut Arena, backward: &Backward) -> Self {
        let (job, dtype) = (&backward.job, backward.grad_out.dtype());
        let (deformation, sums @ [taps, outputs, inputs]) =
            (&job.deformation, backward.weight_sums());
        let images = job.batches(true).next().expect("there is a batch");
        let places = images.len() * deformation.places();
        let map = backward.by_offset_group(images.len(), product(&deformation.sides()));
        let columns = product(&[places, deformation.taps(), job.padded_channels(), dtype.size()]);
        let is_only_batch = images.len() == job.input.shape()[0] as usize;
        Self {
            input: Staging::carve(arena, &job.by_segment(images_of(job.input.view(), &images))),
            grad_out: Staging::carve(arena, &job.by_group(images_of(backward.grad_out, &images))),
            columns: arena.take::<u8>(columns).address(),
            product: Product::carve(arena, job, false),
            spreading: Spreading::carve(arena, places * deformation.taps() * map[2], map, dtype),
            pairs: (dtype != Dtype::F64)
                .then(|| PairProduct::carve(arena, dtype, [outputs, inputs], places, taps)),
            of_earlier_batches: arena.take(if is_only_batch { 0 } else { product(&sums) }),
        }
    }
}

struct Batch<'a> {
    gpu: &'a Gpu,
    backward: &'a Backward,
    out: &'a Gradients,
    scratch: &'a Scratch,
    images: Range<usize>,
}

impl Batch<'_> {
    fn places(&self) -> usize {
        self.images.len() * self.backward.job.deformation.places()
    }

    fn columns<const R: usize>(&self, shape: [usize; R]) -> View<R> {
        View::on_device(self.scratch.columns, shape, self.backward.grad_out.dtype())
    }

    fn columns_by_offset_group(&self) -> View<4> {
        let deformation = &self.backward.job.deformation;
        let rows = deformation.places() * deformation.taps();
        self.columns(self.backward.by_offset_group(self.images.len(), rows))
    }

    /// The staged rows of the input or its gradient.
    fn by_offset_group(&self, rows: View<4>) -> View<4> {
        let [.., groups, channels] = self.backward.by_offset_group(0, 0);
        rows.joined::<3>(2).expect("the rows are packed").split(2, [groups, channels])
    }

    fn run(&self) -> Result<()> {
        let (Self { gpu, out, scratch, images, .. }, job) = (self, &self.backward.job);
        let (taps, places) = (job.deformation.taps(), self.places());
        let groups = job.deformation.offset_groups as usize;
        let spreading = scratch.spreading.first(places * taps * groups, images.len() * groups);
        let mut tables = Tables::empty();
        if out.input.is_present() {
            tables.lists = spreading.lists();
        }
        if let Some(PairProduct { list, .. }) = scratch.pairs.filter(|_| out.weight.is_present()) {
            let pairs = list.pairs.first(places * self.backward.weight_sums()[0]);
            tables.pairs = PairList { pairs, ..list };
        }
        let grad_out = job.by_group(images_of(self.backward.grad_out, images));
        let grad_out = scratch.grad_out.read(gpu, grad_out)?;
        scratch.product.prepare(gpu, job, images, &tables)?;
        if out.need_grad_columns() {
            let results = (View::absent(), self.columns([places, taps, job.padded_channels()]));
            scratch.product.launch(
                gpu,
                job,
                images,
                tables.corners,
                as_matrix(grad_out),
                results,
            )?;
        }
        if out.input.is_present() {
            let planes = job.by_segment(images_of(out.input, images));
            let map = self.by_offset_group(scratch.input.rows(&planes));
            let levels = LevelTable::of_one_map(job.deformation.sides());
            spreading.launch(gpu, self.columns_by_offset_group(), map, levels)?;
            scratch.input.write(gpu, planes)?;
        }
        if places != 0 && (out.are_of_samples() || out.weight.is_present()) {
            self.weigh_samples()?;
        }
        if out.weight.is_present() { self.add_weight_gradient(grad_out) } else { Ok(()) }
    }

    fn weigh_samples(&self) -> Result<()> {
        let (Self { gpu, out, images, .. }, job) = (self, &self.backward.job);
        let input =
            self.scratch.input.read(gpu, job.by_segment(images_of(job.input.view(), images)))?;
        let deformation = job.deformation_of(images);
        let runs = deformation.places().div_ceil(CREW_PLACES);
        let crews = images.len() * deformation.offset_groups as usize * runs * deformation.taps();
        let params = Weighing {
            deformation,
            input: self.by_offset_group(input),
            columns: self.columns_by_offset_group(),
            grad_offsets: images_of(out.offsets, images),
            grad_mask: images_of(out.mask, images),
            writes_columns: out.weight.is_present(),
        };
        let kernel = match input.dtype() {
            Dtype::F16 => k::WEIGH_F16,
            Dtype::Bf16 => k::WEIGH_BF16,
            Dtype::F64 => k::WEIGH_F64,
            _ => k::WEIGH_F32,
        };
        gpu.launch(kernel, crews.div_ceil(WEIGHING_CREWS) as u64, &params)
    }

    fn add_weight_gradient(&self, grad_out: View<4>) -> Result<()> {
        let (job, sums @ [taps, outputs, inputs]) =
            (&self.backward.job, self.backward.weight_sums());
        let grad_out = grad_out.joined::<3>(1).and_then(|rows| rows.joined(0));
        let grad_out = grad_out.expect("the rows are packed");
        let features = self.columns([self.places() * taps, inputs]);
        let mut list = Tables::empty().pairs;
        if let Some(pairs) = &self.scratch.pairs {
            pairs.launch(self.gpu, grad_out, features)?;
            list = pairs.list;
        }
        let (outputs, inputs) = (outputs as u32, inputs as u32);
        let params = Finishing {
            pair_sums: PairSums { features, grad_out, list, outputs, inputs, stages: 0 },
            channels: job.channels,
            grad_weight: self.out.weight,
            of_earlier_batches: self.scratch.of_earlier_batches,
            is_first: self.images.start == 0,
            is_last: self.images.end == job.input.shape()[0] as usize,
        };
        let blocks = product(&sums).div_ceil(2 * FINISHING_THREADS);
        self.gpu.launch(k::FINISH_WEIGHT_GRADIENT, blocks as u64, &params)
    }
}

pub fn run(mut gpu: Gpu, backward: &Backward, out: &Gradients) -> Result<()> {
    let scratch = &gpu.scratch(|arena| Scratch::carve(arena, backward))?;
    if out.need_grad_columns() || out.weight.is_present() {
        for images in backward.job.batches(true) {
            Batch { gpu: &gpu, backward, out, scratch, images }.run()?;
        }
    }
    if out.bias.is_present() {
        let params = BiasGradient { grad_out: backward.grad_out, grad_bias: out.bias };
        gpu.launch(k::BIAS_GRADIENT, out.bias.shape()[0] as u64, &params)?;
    }
    gpu.finish()
}
