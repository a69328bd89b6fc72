//! The reductions that a CPU ends before a GPU could answer. Timing them would cost much of their time,
//! so they are looked up with one read and no lock.

use std::any::TypeId;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU64, Ordering};

/// The low bits of an entry hold a number of rows, and the others are those of a hash of the types.
const ROWS: u64 = (1 << 24) - 1;

/// A reduction that loses its entry to another is only timed again.
static ENTRIES: [AtomicU64; 512] = [const { AtomicU64::new(0) }; _];

/// The entry for `types`, and their part of its value.
#[inline]
fn entry(types: TypeId) -> (&'static AtomicU64, u64) {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(types);
    (&ENTRIES[hash as usize % ENTRIES.len()], hash & !ROWS)
}

/// The rows up to which this reduction is known to be brief.
#[inline]
pub fn rows(types: TypeId) -> usize {
    let (entry, mark) = entry(types);
    let rows = entry.load(Ordering::Relaxed) ^ mark;
    if rows <= ROWS { rows as usize } else { 0 }
}

/// The reduction has been brief on so many rows.
pub fn note(types: TypeId, rows: usize) {
    let (entry, mark) = entry(types);
    entry.store(mark | ROWS.min(rows as u64), Ordering::Relaxed);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_holds_for_its_own_types_alone() {
        let [one, other] = [TypeId::of::<u8>(), TypeId::of::<u16>()];
        assert_eq!(rows(one), 0);
        note(one, 5000);
        assert_eq!([rows(one), rows(other)], [5000, 0]);
        note(one, usize::MAX);
        assert_eq!(rows(one), ROWS as usize);
    }
}
