//! Connected components of a point cloud.

mod bounds;
pub mod cpu;
pub mod gpu;

use crate::error::Result;
use crate::ops::{Call, Operands, Path, check_count, workspace_bytes};
use crate::tensor::{Axis, Dtype, FLOAT32, INTEGERS, Tensor, View};

pub type Point = [f32; 3];

/// Every distance that decides something is summed this way, here and in the kernels.
pub fn squared_length([x, y, z]: Point) -> f32 {
    (x * x + y * y) + z * z
}

pub fn squared_distance(a: Point, b: Point) -> f32 {
    squared_length([0, 1, 2].map(|axis| a[axis] - b[axis]))
}

pub fn is_finite(point: Point) -> bool {
    point.iter().all(|position| position.is_finite())
}

pub struct Cloud {
    pub xyz: Tensor,
    pub labels: Option<Tensor>,
    pub scenes: Option<Tensor>,
    pub size: usize,
    radius: f32,
}

/// Laid out as `Cloud` in `kernels/points/cells.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CloudView {
    pub xyz: View<2>,
    pub labels: View<1>,
    pub scenes: View<1>,
    cells_per_unit: f64,
    squared_radius: f32,
}

impl Cloud {
    pub fn new(
        xyz: Tensor,
        labels: Option<Tensor>,
        scenes: Option<Tensor>,
        radius: f32,
    ) -> Result<Self> {
        let [size, _] = xyz.check(FLOAT32, [Axis::Any("N"), Axis::Is(3)])?;
        for keys in labels.iter().chain(&scenes) {
            keys.check(INTEGERS, [Axis::Is(size)])?;
        }
        // Outside this range, squared distances lose their precision or overflow.
        ensure!(
            (1e-15..=1e15).contains(&radius),
            INB_ERROR_INVALID_ARGUMENT,
            "radius is {radius:?}; it must be from 1e-15 to 1e15"
        );
        Ok(Self { xyz, labels, scenes, size: size as usize, radius })
    }

    pub fn view(&self) -> CloudView {
        CloudView {
            xyz: self.xyz.view(),
            labels: View::optional(self.labels.as_ref()),
            scenes: View::optional(self.scenes.as_ref()),
            // A cell's diagonal is under the radius by far more than rounding can add to it.
            cells_per_unit: 3f64.sqrt() / (0.9999 * f64::from(self.radius)),
            squared_radius: self.radius * self.radius,
        }
    }
}

pub struct Capacity {
    pub members: i64,
    pub offsets: i64,
}

pub struct Clusters {
    pub members: Tensor,
    pub offsets: Tensor,
    pub count: Tensor,
}

impl Clusters {
    /// Checks these outputs with the call's inputs.
    pub fn path(
        &self,
        capacity: Capacity,
        inputs: &[Option<&Tensor>],
        call: &Call,
    ) -> Result<Path> {
        self.members.check(INTEGERS, [Axis::Holds(capacity.members)])?;
        let narrow = capacity.members <= i32::MAX.into();
        let dtypes = if narrow { INTEGERS } else { &[Dtype::I64] };
        self.offsets.check(dtypes, [Axis::Holds(capacity.offsets)])?;
        check_count(&self.count, 2)?;
        let outputs = &[Some(&self.members), Some(&self.offsets)];
        call.path(Operands { inputs, outputs, count: Some(&self.count) })
    }

    /// Writes the lists, on the CPU.
    pub fn write<'a>(&self, lists: impl Iterator<Item = &'a [u32]>) {
        let (members, offsets) = (self.members.view::<1>(), self.offsets.view::<1>());
        let (mut clusters, mut length) = (0, 0);
        offsets.set_integer([0], 0);
        for list in lists {
            for &point in list {
                members.set_integer([length], point.into());
                length += 1;
            }
            clusters += 1;
            offsets.set_integer([clusters], length as i64);
        }
        let count = self.count.view::<1>();
        count.set([0], clusters as i64);
        count.set([1], length as i64);
    }
}

pub struct Cluster {
    cloud: Cloud,
    min_size: u32,
}

impl Cluster {
    pub fn new(cloud: Cloud, min_size: i64) -> Result<Self> {
        ensure!(
            min_size >= 0,
            INB_ERROR_INVALID_ARGUMENT,
            "min_size is {min_size}; it cannot be negative"
        );
        Ok(Self { cloud, min_size: min_size.clamp(1, u32::MAX.into()) as u32 })
    }

    pub fn capacity(&self) -> Capacity {
        Capacity { members: self.cloud.size as i64, offsets: self.cloud.size as i64 + 1 }
    }

    pub fn workspace_bytes(&self) -> usize {
        workspace_bytes(&self.cloud.xyz, |arena| gpu::Scratch::carve(arena, self.cloud.size))
    }

    pub fn run(&self, out: &Clusters, call: &Call) -> Result<()> {
        let Cloud { xyz, labels, scenes, .. } = &self.cloud;
        match out.path(self.capacity(), &[Some(xyz), labels.as_ref(), scenes.as_ref()], call)? {
            Path::Cpu => cpu::run(self, out, call),
            Path::Gpu(gpu) => gpu::run(gpu, self, out, call),
        }
    }
}
