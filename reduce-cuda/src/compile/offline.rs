//! The sources that each kind of job would compile, found without a GPU.

use reduce_core::Error;
use reduce_core::backend::{Grouped, ReducerType, Selection, Stage};
use reduce_core::device::ir::Program;

use super::parameters::{ContiguousParameters, NodeParameters, WholeParameters, dimensions_of};
use super::plan::find::FindPlan;
use super::plan::groups::{GroupLayout, GroupsPlan, Subject};
use super::plan::long_segments::LongSegmentsPlan;
use super::plan::partition::PartitionPlan;
use super::plan::per_row::PerRowPlan;
use super::plan::profile::Profile;
use super::plan::select::{Population, SelectPlan};
use super::plan::sequence::SequencePlan;
use super::plan::strands::StrandsPlan;
use super::plan::walk::Sequences;
use super::reducer::{lower, lower_without_tallies};
use super::source::{
    NO_VIEWS, axes, check_keys, directory, find, finish_states, join, keys, long_segments,
    partition, per_row, segments, select, sequence, strands, strips, tallies, zip,
};
use super::strands::{Strands, Written};
use super::tuning::Tuning;

/// The source of the kernel for a whole input. An input that is not aligned to 128 bytes is `skewed`.
pub fn source(program: &Program, tuning: Tuning, skewed: bool) -> String {
    let plan = SequencePlan::new(program, tuning, skewed);
    sequence::<WholeParameters>(program, &plan, NO_VIEWS, None)
}

/// The source of the kernel that gives a node's state. An input that is not aligned to 128 bytes is `skewed`.
pub fn node_source(program: &Program, tuning: Tuning, skewed: bool) -> String {
    let plan = SequencePlan::new(program, tuning, skewed);
    sequence::<NodeParameters>(program, &plan, NO_VIEWS, None)
}

/// The sources of the kernels for a whole input that lies in parts.
pub fn chain_sources(program: &Program, tuning: Tuning) -> [String; 2] {
    let plan = SequencePlan::new(program, tuning, true).chained(true);
    [join(), sequence::<WholeParameters>(program, &plan, NO_VIEWS, None)]
}

/// The sources of the kernels for a node and for a chain, if the state of `reducer` is split into strands.
pub fn strand_sources(reducer: &ReducerType, tuning: Tuning) -> Result<Vec<String>, Error> {
    let source = |written, chained| {
        let plan = StrandsPlan::of_sequence(written, tuning, chained);
        Strands::of(reducer, written)
            .map(|split| split.map(|split| strands(&split, &plan)))
            .transpose()
    };
    [source(Written::States, false), source(Written::Outputs, true)].into_iter().flatten().collect()
}

/// The sources of the kernels that reduce `groups` of `len` rows.
pub fn group_sources(
    reducer: &ReducerType,
    groups: GroupLayout,
    len: usize,
    tuning: Tuning,
) -> Result<Vec<String>, Error> {
    let (profile, split) =
        (&Profile::of_reducer(reducer)?, Strands::of(reducer, Written::Outputs)?);
    let subject = Subject { reducer, profile, strands: split.as_ref(), may_lack_keys: false };
    let ((plan, own_axes), program) =
        (subject.plan(groups, len, tuning), lower_without_tallies(reducer)?);
    let mut sources = vec![match (&plan, groups) {
        (GroupsPlan::Contiguous, GroupLayout::Axes(axes)) => {
            let (program, axes) = (lower(reducer)?, own_axes.as_ref().unwrap_or(axes));
            let plan = SequencePlan::new(&program, tuning, true);
            sequence::<ContiguousParameters>(&program, &plan, dimensions_of(axes), None)
        }
        (GroupsPlan::Contiguous, _) => unreachable!("only axes are contiguous"),
        (GroupsPlan::Axes(plan, _), _) => axes(&program, plan),
        (GroupsPlan::Strips(plan), _) => strips(&program, plan),
        (GroupsPlan::Segments(plan), _) => segments(&program, plan),
        (&GroupsPlan::LongSegments(offset), _) => {
            long_segments(&program, &LongSegmentsPlan::new(&program, tuning, offset))
        }
        (GroupsPlan::Strands(split, plan), _) => strands(split, plan),
        (GroupsPlan::Keys(plan), _) => keys(&program, plan),
        (GroupsPlan::Tallies(plan), _) => tallies(&lower(reducer)?, plan),
    }];
    if let (GroupLayout::Keys(key, _), Some(survey)) = (groups, plan.survey()) {
        sources.push(partition(PartitionPlan { key, position: survey.offset }));
        sources.extend(reducer.descriptor.masks.then(|| check_keys(&program, key)));
    }
    sources.extend(profile.has_mixed_tallies.then(|| finish_states(program)));
    Ok(sources)
}

/// The sources of the kernels that take `sequences` to a `stage` of prefixes or windows, but for a partition.
pub fn per_row_sources(
    reducer: &ReducerType,
    sequences: Sequences,
    stage: Stage,
    tuning: Tuning,
) -> Result<Vec<String>, Error> {
    let (program, split) =
        (lower_without_tallies(reducer)?, Strands::of(reducer, Written::Outputs)?);
    let plan = PerRowPlan::new(
        (reducer, &Profile::of(&program), split.as_ref()),
        tuning,
        sequences,
        (stage, true),
    );
    let source = per_row(program, split.as_ref(), &plan);
    Ok([source].into_iter().chain(plan.walk().offset.map(directory)).collect())
}

/// The sources of the kernels that select from `sequences`, which have so many rows in so many groups.
pub fn selection_sources(
    reducer: &ReducerType,
    sequences: Sequences,
    [rows, groups]: [usize; 2],
    selection: &Selection,
    tuning: Tuning,
) -> Result<Vec<String>, Error> {
    let program = lower_without_tallies(reducer)?;
    let plans = SelectPlan::pair(
        (&Profile::of(&program), reducer.descriptor.skips),
        tuning,
        (sequences, Population { rows, groups }),
        selection,
    );
    Ok(plans.iter().flatten().map(|plan| select(&program, plan)).collect())
}

/// The sources of the kernels that find the groups of `len` rows with a `picker`, and put their keys beside results.
pub fn find_sources(
    picker: &ReducerType,
    grouped: Grouped,
    len: usize,
    tuning: Tuning,
) -> Result<Vec<String>, Error> {
    let program = lower_without_tallies(picker)?;
    let first = FindPlan::new(&Profile::of(&program), tuning, grouped, len);
    let table = first.grown(first.small_slots(), tuning, len).map(|(_, plan)| plan);
    let later = table.into_iter().chain([first.sorting(tuning, len)]).filter(|_| !grouped.in_runs);
    Ok([first].into_iter().chain(later).map(|plan| find(&program, &plan)).chain([zip()]).collect())
}
