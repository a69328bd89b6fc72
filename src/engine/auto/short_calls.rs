//! The reductions that a CPU ends before a GPU could answer. Timing them would cost much of their time,
//! so they are looked up with one read and no lock.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU64, Ordering};

use super::Key;

/// The low bits of an entry hold a number of rows, and the others are those of a hash of the key.
const ROWS: u64 = (1 << 24) - 1;

/// A reduction that loses its entry to another is only timed again.
static ENTRIES: [AtomicU64; 512] = [const { AtomicU64::new(0) }; _];

/// The entry for `key`, and the key's part of its value.
#[inline]
fn entry(key: Key) -> (&'static AtomicU64, u64) {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
    (&ENTRIES[hash as usize % ENTRIES.len()], hash & !ROWS)
}

/// The rows up to which this reduction is known to be short.
#[inline]
pub fn rows(key: Key) -> usize {
    let (entry, mark) = entry(key);
    let rows = entry.load(Ordering::Relaxed) ^ mark;
    if rows <= ROWS { rows as usize } else { 0 }
}

/// Notes that the reduction has been short on so many rows.
pub fn note(key: Key, rows: usize) {
    let (entry, mark) = entry(key);
    entry.store(mark | ROWS.min(rows as u64), Ordering::Relaxed);
}

#[cfg(test)]
mod tests {
    use std::any::TypeId;

    use super::*;

    #[test]
    fn a_note_holds_for_its_own_key_alone() {
        let [one, other] = [(TypeId::of::<u8>(), 0), (TypeId::of::<u8>(), 1)];
        assert_eq!(rows(one), 0);
        note(one, 5000);
        assert_eq!([rows(one), rows(other)], [5000, 0]);
        note(one, usize::MAX);
        assert_eq!(rows(one), ROWS as usize);
    }
}
