//! Aggregation on the CPU.

use super::{Aggregate, Joining};
use crate::cuda::kernels::points::aggregate::FURTHEST;
use crate::error::Result;
use crate::ops::Call;
use crate::ops::hash::{Chains, hash};
use crate::ops::heap::{collected, filled};
use crate::ops::points::cloud::{CloudView, Point, is_finite, squared_distance};
use crate::ops::points::cluster::Clusters;
use crate::ops::points::cluster::cpu::components;
use crate::ops::points::groups::Groups;
use crate::ops::points::segments::Reduce;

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

/// The primaries, in a spatial hash.
struct Primaries<'a> {
    all: Vec<&'a Summary>,
    chains: Chains,
    /// By class. No fragment joins a primary beyond its longest reach, so a search can stop there.
    search_radii: Vec<f32>,
}

fn cell(position: f32, search_radius: f32) -> i64 {
    ((position * (0.5 / search_radius)).floor() as i32).into()
}

impl<'a> Primaries<'a> {
    fn new(clusters: &'a [Summary], classes: usize) -> Result<Self> {
        let all = collected(clusters.iter().filter(|cluster| cluster.role == Role::Primary))?;
        let (mut chains, mut search_radii) = (Chains::new(all.len())?, filled(classes, 0f32)?);
        for primary in &all {
            let radius = &mut search_radii[primary.family[0] as usize];
            *radius = radius.max(1.001 * primary.reach.min(FURTHEST));
        }
        for (number, primary) in all.iter().enumerate().filter(|(_, p)| is_finite(p.centre)) {
            let radius = search_radii[primary.family[0] as usize];
            let cell = primary.centre.map(|position| cell(position, radius));
            chains.insert(hash(primary.family.into_iter().chain(cell)), number);
        }
        Ok(Self { all, chains, search_radii })
    }

    /// The number of the primary that the fragment joins.
    fn target(&self, &Summary { centre, family, .. }: &Summary) -> Option<usize> {
        let radius = self.search_radii[family[0] as usize];
        if radius == 0.0 || !is_finite(centre) {
            return None;
        }
        let cells =
            |axis: usize| cell(centre[axis] - radius, radius)..=cell(centre[axis] + radius, radius);
        let (distance, nearest) = cells(2)
            .flat_map(|z| cells(1).flat_map(move |y| cells(0).map(move |x| [x, y, z])))
            .flat_map(|cell| self.chains.items(hash(family.into_iter().chain(cell))))
            .filter(|&number| self.all[number].family == family)
            .map(|number| (squared_distance(centre, self.all[number].centre), number))
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?;
        let reach = self.all[nearest].reach.min(FURTHEST);
        (distance < reach * reach).then_some(nearest)
    }
}

pub fn run(aggregate: &Aggregate, out: &Clusters, call: &Call) -> Result<()> {
    let cloud = aggregate.graph.view();
    let found = components(&aggregate.graph, call)?;
    check_classes(aggregate, &cloud, call)?;
    let clusters = collected(found.clusters.iter().map(|list| summarise(aggregate, &cloud, list)))?;
    let primaries = Primaries::new(&clusters, aggregate.classes)?;

    let mut numbers = 0..;
    let targets = collected(clusters.iter().map(|cluster| match cluster.role {
        Role::Primary => numbers.next(),
        _ if aggregate.joining == Joining::Never => None,
        Role::Fragment | Role::KeptFragment => primaries.target(cluster),
        Role::Ignored => None,
    }))?;
    let mut target_of = found.cluster_of;
    for cluster in &mut target_of {
        *cluster = targets[*cluster as usize].map_or(u32::MAX, |number| number as u32);
    }
    let merged = Groups::new(&target_of, primaries.all.len())?;

    let is_listed = |cluster: usize| {
        let has_left = aggregate.joining == Joining::JoinOnly && targets[cluster].is_some();
        clusters[cluster].role == Role::KeptFragment && !has_left
    };
    let kept = found.clusters.iter().enumerate().filter(|&(cluster, _)| is_listed(cluster));
    out.write(kept.map(|(_, list)| list).chain(merged.iter()), call)
}
