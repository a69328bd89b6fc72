//! What a backend may know about a reducer at compile time, beyond its public constants.

use crate::Reducible;

/// Tables of up to so many bytes fit a GPU thread's registers beside other members.
pub(crate) const SMALL_TABLE_BYTES: usize = 256;

/// Describes the [members](super::members) of a reducer, and the adaptors before them.
///
/// A user's reducer is one member, whose descriptor follows from its state and its public constants.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// The number of members.
    pub members: usize,
    /// The bytes of the members' states that say `ANY_ORDER` and hold an array, as a top-k list does.
    pub table_bytes: usize,
    /// Whether any member says `SELECTS`.
    pub selects: bool,
    /// Whether every member says `ANY_ORDER` or `SELECTS`, so that any grouping gives the same result.
    pub regroups: bool,
    /// Whether every member *settles*: once its state is not the identity, no later item changes it.
    pub settles: bool,
    /// Whether any member lies in an `Option`.
    pub has_option: bool,
    /// Whether any member is a `BinCount`.
    pub counts: bool,
    /// Whether any member is a `TopK` or a `BottomK` that is too long for a GPU's registers.
    pub has_long_ranking: bool,
    /// Whether the reducer's output is that of its only such member.
    pub is_long_ranking: bool,
    /// Whether any member itself borrows an array, and not only an adaptor before it.
    pub members_borrow: bool,
    /// Whether the reducer is a plain `Sum`, whose push does nothing but widen the item and add it.
    pub adds: bool,
    /// What has to run again for each member, if the members take the items one after the other.
    pub shared: Shared,
    /// Whether a member's own filter may leave it without the items that it needs.
    pub may_lack_items: bool,
    /// Whether an adaptor before all members may skip a row.
    pub skips: bool,
    /// Whether a mask may skip a row, whose key then need not be valid.
    pub masks: bool,
}

/// The user's code that stands before several members, from the cheapest to repeat to the dearest.
#[derive(Clone, Copy, Debug)]
pub enum Shared {
    /// There is none.
    Nothing,
    /// Device code, which gives the same for each call.
    DeviceCode,
    /// A plain closure, which has to see each item only once.
    PlainClosure,
}

/// Whether an adaptor skips rows.
#[derive(Clone, Copy)]
pub(crate) enum Skips {
    Never,
    ByFilter,
    ByMask,
}

impl Shared {
    const fn or(self, other: Self) -> Self {
        if self as u8 >= other as u8 { self } else { other }
    }
}

impl Descriptor {
    /// Describes a tuple before its first member.
    pub(crate) const NO_MEMBERS: Self = Self {
        members: 0,
        table_bytes: 0,
        selects: false,
        regroups: true,
        settles: true,
        has_option: false,
        counts: false,
        has_long_ranking: false,
        is_long_ranking: false,
        members_borrow: false,
        adds: false,
        shared: Shared::Nothing,
        may_lack_items: false,
        skips: false,
        masks: false,
    };

    /// Describes one member with this state and these public constants.
    pub(crate) const fn member<State: Reducible>(any_order: bool, selects: bool) -> Self {
        let is_table = any_order && State::TYPE.holds_array();
        let table_bytes = if is_table { size_of::<State>() } else { 0 };
        Self {
            members: 1,
            table_bytes,
            selects,
            regroups: any_order || selects,
            settles: false,
            ..Self::NO_MEMBERS
        }
    }

    /// Describes one member that settles.
    pub(crate) const fn settling<State: Reducible>(any_order: bool) -> Self {
        Self { settles: true, ..Self::member::<State>(any_order, false) }
    }

    /// Whether a device may have to run the members one after the other.
    pub const fn may_go_apart(&self) -> bool {
        self.has_long_ranking || self.members > 1 && self.table_bytes > SMALL_TABLE_BYTES
    }

    /// Describes these members beside those of `other`.
    pub(crate) const fn beside(self, other: Self) -> Self {
        Self {
            members: self.members + other.members,
            table_bytes: self.table_bytes + other.table_bytes,
            selects: self.selects || other.selects,
            regroups: self.regroups && other.regroups,
            has_long_ranking: self.has_long_ranking || other.has_long_ranking,
            members_borrow: self.members_borrow || other.members_borrow,
            settles: self.settles && other.settles,
            has_option: self.has_option || other.has_option,
            counts: self.counts || other.counts,
            shared: self.shared.or(other.shared),
            may_lack_items: self.may_lack_items || other.may_lack_items,
            ..Self::NO_MEMBERS
        }
    }

    /// Describes these members behind an adaptor that runs `code`.
    pub(crate) const fn behind(self, code: Shared, skips: Skips) -> Self {
        Self {
            selects: self.selects && !matches!(code, Shared::PlainClosure),
            adds: false,
            shared: if self.members > 1 { self.shared.or(code) } else { self.shared },
            skips: self.skips || !matches!(skips, Skips::Never),
            masks: matches!(skips, Skips::ByMask),
            ..self
        }
    }
}
