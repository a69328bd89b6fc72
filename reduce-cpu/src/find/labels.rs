//! Labels each row with the rank of its key.
//!
//! Each task numbers the keys of its rows with a table of its own, and sorts them. The sorted lists are merged, and each
//! task then replaces its numbers with ranks.

use std::ops::Range;

use reduce_core::Error;
use reduce_core::backend::{ItemType, RawArray, Values};
use reduce_core::host::{filled, map_tasks, reserve, task_len, thread_count};
use reduce_core::shape::Word;

use super::table::Table;
use super::{BLOCK, Keys};

/// A task's numbers fit a `u32`.
const LONGEST_TASK: usize = 1 << 31;

/// What a task knows of its rows.
struct Numbered<W> {
    /// Its keys in their order, each with its number.
    keys: Vec<(W, usize)>,
    /// The position of the first row with each number.
    firsts: Vec<usize>,
    /// The first row of each stretch whose numbers have one width. They lie from there on in the labels of that width.
    stretches: Vec<(usize, &'static ItemType)>,
}

/// The narrowest type that holds `greatest`.
fn type_for(greatest: usize) -> &'static ItemType {
    match greatest as u64 {
        ..=0xff => ItemType::of::<u8>(),
        0x100..=0xffff => ItemType::of::<u16>(),
        0x1_0000..=0xffff_ffff => ItemType::of::<u32>(),
        _ => ItemType::of::<u64>(),
    }
}

/// Sets each integer of `to` to `value` of that of `from`. The two may be the same array.
///
/// # Safety
///
/// Both are equally many unsigned integers on the host. Those of `from` are set, and nothing else uses those of `to`.
#[inline(always)]
unsafe fn convert(from: RawArray, to: RawArray, value: impl Fn(usize) -> usize) {
    macro_rules! with_type {
        ($array:ident, $name:ident => $body:expr) => { with_type!($array, $name, $body; 1 u8, 2 u16, 4 u32, 8 u64) };
        ($array:ident, $name:ident, $body:expr; $($size:literal $ty:ty),+) => {
            match $array.item.size() {
                $($size => {
                    type $name = $ty;
                    $body
                })+
                _ => unreachable!("a label has up to 64 bits"),
            }
        };
    }
    // SAFETY: passed on from the caller.
    unsafe {
        with_type!(from, A => with_type!(to, B => {
            (0..to.len).for_each(|n| to.address.cast::<B>().add(n).write(value(from.address.cast::<A>().add(n).read() as usize) as B));
        }))
    }
}

/// A label for each row in each width, made when that is first asked for. A page that is not written takes no memory.
struct Rooms {
    len: usize,
    widths: [std::sync::OnceLock<Result<Values, Error>>; 4],
}

impl Rooms {
    fn of(&self, item: &'static ItemType) -> Result<RawArray<'static>, Error> {
        let room =
            self.widths[item.size().ilog2() as usize].get_or_init(|| Values::new(item, self.len));
        room.as_ref().map(Values::array).map_err(Error::clone)
    }
}

impl Keys<'_> {
    /// The labels, and the position of a row in each group.
    ///
    /// # Safety
    ///
    /// The keys' words are `W`s.
    pub(super) unsafe fn labels<W: Word>(&self) -> Result<(Values, Vec<usize>), Error> {
        let len = self.rows.count();
        // Each task may come to have every key, so there are few.
        let task = task_len(len, self.picker.row_bytes())
            .max(len.div_ceil(thread_count()))
            .min(LONGEST_TASK);
        let mut rooms = Rooms { len, widths: Default::default() };
        // SAFETY: passed on from the caller. No two tasks have the same rows.
        let parts = map_tasks(len, task, &|rows| unsafe { self.number::<W>(rows, &rooms) });
        let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
        let all = union(&parts)?;

        let item = type_for(all.len());
        let labels = rooms.of(item)?;
        let relabel = |rows: Range<usize>| {
            let (part, mut rank) = (&parts[rows.start / task], 0);
            let mut ranks = filled(all.len(), part.firsts.len())?;
            for &(word, number) in &part.keys {
                rank += all[rank..].iter().take_while(|(other, _)| *other < word).count();
                ranks[number] = rank;
            }
            let ends = part.stretches.iter().skip(1).map(|&(start, _)| start).chain([rows.end]);
            part.stretches.iter().zip(ends).try_for_each(|(&(start, item), end)| {
                // SAFETY: the task has set these numbers, and no other has these rows.
                rooms.of(item).map(|numbers| unsafe {
                    convert(numbers.part(start..end), labels.part(start..end), |number| {
                        ranks[number]
                    })
                })
            })
        };
        map_tasks(len, task, &relabel).into_iter().collect::<Result<(), _>>()?;

        let mut firsts = reserve(all.len())?;
        firsts.extend(all.iter().map(|&(_, position)| position));
        Ok((
            rooms.widths[item.size().ilog2() as usize].take().expect("the labels were made")?,
            firsts,
        ))
    }

    /// # Safety
    ///
    /// The keys' words are `W`s, and nothing else uses these rows' labels.
    unsafe fn number<W: Word>(
        &self,
        rows: Range<usize>,
        rooms: &Rooms,
    ) -> Result<Numbered<W>, Error> {
        let (mut table, mut numbers, mut stretches) =
            (Table::<W>::new(), [0; BLOCK], Vec::<(_, &ItemType)>::new());
        // SAFETY: passed on from the caller.
        unsafe {
            self.for_each_block(rows, |rows, block| {
                table.number(rows.start, block, &mut numbers[..rows.len()])?;
                let item = type_for(table.entries.len() - 1);
                if stretches.last().is_none_or(|(_, last)| last.size() != item.size()) {
                    stretches.push((rows.start, item));
                }
                convert(
                    RawArray::on_host(&numbers[..rows.len()]),
                    rooms.of(item)?.part(rows),
                    |number| number,
                );
                Ok(())
            })
        }?;
        let (mut firsts, mut keys) = (reserve(table.entries.len())?, table.entries);
        firsts.extend(
            keys.iter_mut()
                .enumerate()
                .map(|(number, (_, first))| std::mem::replace(first, number)),
        );
        keys.swap_remove(0);
        keys.sort_unstable_by_key(|&(word, _)| word);
        Ok(Numbered { keys, firsts, stretches })
    }
}

/// Each key of the `parts` once, in their order, with the position of a row that has it.
fn union<W: Word>(parts: &[Numbered<W>]) -> Result<Vec<(W, usize)>, Error> {
    let lists = map_tasks(parts.len(), 1, &|numbers| {
        let Numbered { keys, firsts, .. } = &parts[numbers.start];
        let mut list = reserve(keys.len())?;
        list.extend(keys.iter().map(|&(word, number)| (word, firsts[number])));
        Ok(list)
    });
    let mut lists = lists.into_iter().collect::<Result<Vec<_>, Error>>()?;
    while lists.len() > 1 {
        let merged = map_tasks(lists.len(), 2, &|pair| {
            merged(&lists[pair.start], lists[pair].get(1).map_or(&[], |next| next))
        });
        lists = merged.into_iter().collect::<Result<_, _>>()?;
    }
    Ok(lists.pop().unwrap_or_default())
}

fn merged<W: Word>(
    mut left: &[(W, usize)],
    mut right: &[(W, usize)],
) -> Result<Vec<(W, usize)>, Error> {
    let mut both = reserve(left.len() + right.len())?;
    while let ([a, ..], [b, ..]) = (left, right) {
        both.push(if a.0 <= b.0 { *a } else { *b });
        (left, right) = (&left[usize::from(a.0 <= b.0)..], &right[usize::from(b.0 <= a.0)..]);
    }
    both.extend_from_slice(if left.is_empty() { right } else { left });
    Ok(both)
}
