//! Aggregation on the CPU.

use super::{Aggregate, Joining};
use crate::cuda::kernels::points::aggregate::FURTHEST;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::heap::{collected, filled, reserved};
use crate::ops::points::cloud::{CloudView, Point, is_finite, squared_distance, squared_length};
use crate::ops::points::cluster::Clusters;
use crate::ops::points::cluster::cpu::components;
use crate::ops::points::groups::Groups;
use crate::ops::points::kd_tree::{self, Bounds, Forest, Key, NO_KEY, Search};
use crate::ops::points::segments::Reduce;

const NO_TARGET: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Ignored,
    Fragment,
    KeptFragment,
    Primary,
}

struct Summary {
    role: Role,
    centre: Point,
    /// Label and scene.
    family: [i64; 2],
    /// How near a fragment must be to join this cluster, if it is a primary.
    reach: f32,
}

fn class_of(aggregate: &Aggregate, label: i64) -> Option<usize> {
    let class = usize::try_from(label).ok().filter(|&class| class < aggregate.classes);
    class.filter(|_| Some(label) != aggregate.ignore_index)
}

fn check_classes(aggregate: &Aggregate, cloud: &CloudView, call: &Call) -> Result<()> {
    let mut labels =
        cloud.labels.integers().filter(|&(_, label)| Some(label) != aggregate.ignore_index);
    let stray = labels.clone().find(|&(_, label)| class_of(aggregate, label).is_none());
    call.check_range(aggregate.label_rule(), stray)?;
    let tables = [&aggregate.class_sizes, &aggregate.class_radii].map(|table| table.view::<1>());
    let is_unknown = |class: &usize| tables.iter().any(|table| table.get::<f32>([*class]).is_nan());
    let unknown = labels.find_map(|(_, label)| class_of(aggregate, label).filter(is_unknown));
    call.check_range(aggregate.table_rule(), unknown.map(|class| (class, f32::NAN))).map(drop)
}

fn summarise(aggregate: &Aggregate, cloud: &CloudView, members: &[u32]) -> Summary {
    let (sizes, radii) = (aggregate.class_sizes.view::<1>(), aggregate.class_radii.view::<1>());
    let family = [cloud.labels, cloud.scenes].map(|keys| keys.key(members[0] as usize));
    let centre = [0, 1, 2].map(|axis| Reduce::Mean.rows(&cloud.xyz, members, axis));
    let Some(class) = class_of(aggregate, family[0]) else {
        return Summary { role: Role::Ignored, centre, family, reach: 0.0 };
    };
    let usual = f64::from(sizes.get::<f32>([class]));
    let role = match members.len() as f32 {
        size if size >= (0.3 * usual) as f32 => Role::Primary,
        size if size >= (0.05 * usual) as f32 => Role::KeptFragment,
        _ => Role::Fragment,
    };
    let by_size = (0.01 * (members.len() as f64).sqrt()) as f32;
    Summary { role, centre, family, reach: by_size.max(radii.get([class])) }
}

struct Primaries<'a> {
    all: Vec<&'a Summary>,
    by_family: Forest<[i64; 2]>,
    /// By class. No fragment joins a primary beyond its longest reach, so a search can stop there.
    longest_reaches: Vec<f32>,
}

impl<'a> Primaries<'a> {
    fn new(clusters: &'a [Summary], classes: usize, call: &Call) -> Result<Self> {
        let all = collected(clusters.iter().filter(|cluster| cluster.role == Role::Primary))?;
        let mut longest_reaches = filled(classes, 0f32)?;
        for primary in &all {
            let reach = &mut longest_reaches[primary.family[0] as usize];
            *reach = reach.max(primary.reach.min(FURTHEST));
        }
        let placed = all.iter().zip(0..).filter(|(primary, _)| is_finite(primary.centre));
        let by_family = Forest::new(
            placed.map(|(it, index)| (it.family, kd_tree::Point { at: it.centre, index })),
            call,
        )?;
        Ok(Self { all, by_family, longest_reaches })
    }

    /// The number of the primary that the fragment joins. `keys` has room for one.
    fn target(
        &self,
        &Summary { centre, family, .. }: &Summary,
        keys: &mut Vec<Key>,
    ) -> Option<u32> {
        let longest = self.longest_reaches[family[0] as usize];
        let key = |distance: f32, index| {
            if distance < longest * longest { (distance.to_bits(), index) } else { NO_KEY }
        };
        let key_of_point = |it: &kd_tree::Point| key(squared_distance(centre, it.at), it.index);
        let key_of_bounds = |it: &Bounds| key(squared_length(it.gaps(centre)), it.least_index);
        let tree = self.by_family.tree_of(family).filter(|_| is_finite(centre))?;
        Search { most: 1, key_of_point, key_of_bounds }.run(tree, keys);
        let &(distance, nearest) = keys.first()?;
        let reach = self.all[nearest as usize].reach.min(FURTHEST);
        (f32::from_bits(distance) < reach * reach).then_some(nearest)
    }
}

pub fn run(aggregate: &Aggregate, out: &Clusters, call: &Call) -> Result<()> {
    let cloud = aggregate.graph.view();
    let found = components(&aggregate.graph, call)?;
    check_classes(aggregate, &cloud, call)?;
    let clusters = collected(found.clusters.iter().map(|list| summarise(aggregate, &cloud, list)))?;
    let primaries = Primaries::new(&clusters, aggregate.classes, call)?;

    let (mut numbers, mut keys) = (0.., reserved(1)?);
    let mut targets = reserved(clusters.len())?;
    for cluster in &clusters {
        call.check_stop()?;
        let target = match cluster.role {
            Role::Primary => numbers.next(),
            _ if aggregate.joining == Joining::Never => None,
            Role::Fragment | Role::KeptFragment => primaries.target(cluster, &mut keys),
            Role::Ignored => None,
        };
        targets.push(target.unwrap_or(NO_TARGET));
    }
    let mut target_of = found.cluster_of;
    for cluster in &mut target_of {
        *cluster = targets[*cluster as usize];
    }
    let merged = Groups::new(&target_of, primaries.all.len(), call)?;

    let is_listed = |cluster: usize| {
        let has_left = aggregate.joining == Joining::JoinOnly && targets[cluster] != NO_TARGET;
        clusters[cluster].role == Role::KeptFragment && !has_left
    };
    let kept = found.clusters.iter().enumerate().filter(|&(cluster, _)| is_listed(cluster));
    out.write(kept.map(|(_, list)| list).chain(merged.iter()), call)
}
