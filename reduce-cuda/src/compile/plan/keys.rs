//! Chooses among the kernels that reduce by keys with no partition.

use reduce_core::algebra::descriptor::Descriptor;
use reduce_core::data::Kind;

use super::atomics::AtomicsPlan;
use super::leaves::LeavesPlan;
use super::position_for;
use super::profile::Profile;
use super::tables::TablesPlan;
use crate::compile::slicing::Slicing;
use crate::compile::tuning::Tuning;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum KeysPlan {
    Atomics(AtomicsPlan),
    Tables(TablesPlan),
    Leaves(LeavesPlan),
}

/// The part of the C++ `Plan` that `keys/rows.cuh` reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowsPlan {
    pub key: Kind,
    masks: bool,
    may_lack_keys: bool,
    pub only_sm_75: bool,
    pub no_int128: bool,
}

impl KeysPlan {
    /// The plan for `len` rows with `count` keys, unless they need a partition.
    ///
    /// In all these kernels a block stays for many rows, so a GPU with a watchdog gets none of them.
    pub fn new(
        (profile, descriptor): (&Profile, &Descriptor),
        tuning: Tuning,
        (rows, count): (RowsPlan, usize),
        len: usize,
    ) -> Option<Self> {
        if !profile.state_fits
            || tuning.slicing != Slicing::Off
            || !(1..=i32::MAX as usize).contains(&count)
        {
            return None;
        }
        // Atomics and open leaves number the rows in 32 bits.
        let is_short = position_for(len, tuning).size() == size_of::<u32>();
        let leaves = LeavesPlan::new(profile, tuning, rows, count).filter(|_| is_short);
        let atomics = AtomicsPlan::new(profile, tuning, rows, count)
            .filter(|plan| is_short && !(plan.is_slow() && leaves.is_some()));
        // Without copies, few or uneven keys make a table take twice as long as open leaves.
        let tables = TablesPlan::new(profile, tuning, rows, count)
            .filter(|plan| descriptor.regroups && (plan.has_copies || leaves.is_none()));
        atomics.map(Self::Atomics).or(tables.map(Self::Tables)).or(leaves.map(Self::Leaves))
    }
}

impl RowsPlan {
    /// The plan for keys of a type. If rows `may_lack_keys`, no key is bad.
    pub fn new(descriptor: &Descriptor, tuning: Tuning, key: Kind, may_lack_keys: bool) -> Self {
        let Tuning { only_sm_75, no_int128, .. } = tuning;
        Self { key, masks: descriptor.masks, may_lack_keys, only_sm_75, no_int128 }
    }

    /// The members of the C++ `Plan`.
    pub fn members(&self) -> String {
        format!(
            "typedef {} Key;\n    static constexpr bool MASKS = {}, MAY_LACK_KEYS = {};",
            self.key, self.masks, self.may_lack_keys
        )
    }
}
