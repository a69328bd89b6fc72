//! The shape of the kernels that keep an open leaf for each key.

use reduce_core::algebra::order::LEAF;

use super::keys::RowsPlan;
use super::profile::{MAX_HELD_ROW_BYTES, Profile};
use super::{WARP, power_within};
use crate::compile::tuning::{MAX_INLINED_INSTRUCTIONS, Tuning};

/// The threads in a block of the kernel that counts.
pub const COUNT_THREADS: usize = 1024;

/// The threads in a block of the kernel that gathers buckets.
pub const GATHER_THREADS: usize = 512;

/// The threads in a block of the kernels that cut, place, mend and merge.
pub const HELPER_THREADS: usize = 256;

/// The kernels are compiled for a power of two of keys in a bucket, and for no fewer than these.
const MIN_KEYS: usize = 16;

/// The most buckets, and the most keys of each.
const MAX_BUCKETS: usize = 1024;

/// The most bytes of the open leaves that one thread keeps in registers.
const MAX_OPEN_BYTES: usize = 192;

/// The most bytes of a thread's open leaves with which a multiprocessor has registers for [`LIGHT_WARPS`]. With more, it
/// holds half as many warps.
const LIGHT_OPEN_BYTES: usize = 48;
const LIGHT_WARPS: usize = 32;

/// A block has a warp for so many keys, as far as it can. A larger tile has more rows for each key, which spreads the cost
/// of each key and makes the runs of buckets longer. But a smaller block waits less at its barriers.
const KEYS_TO_WARP: usize = 16;
const MIN_WARPS: usize = 16;

/// The spans of buckets differ in length. The GPU gets at least so many for each block that it holds, which evens that out.
const BUCKET_WAVES: usize = 3;

/// The most instructions of the pushes in one turn of a loop over a leaf.
const UNROLLED_INSTRUCTIONS: usize = 256;

/// The bytes of rows that a thread moves into a tile at once.
const BATCH_BYTES: usize = 64;

/// The `Plan` of `entry/leaves.cuh` and `entry/buckets.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LeavesPlan {
    pub rows: RowsPlan,
    /// The keys of a bucket.
    pub keys: usize,
    pub has_buckets: bool,
    warps: usize,
    resident: usize,
    held: usize,
    batch: usize,
    unroll: usize,
    fan: usize,
    pub reads_place: bool,
    /// A bound on the bytes of a row as one struct.
    pub row_bytes: usize,
    /// The shared memory of the kernel that folds, and that of the kernel that sorts by bucket.
    pub shared_bytes: usize,
    pub sort_shared_bytes: usize,
}

impl LeavesPlan {
    /// The plan for so many keys. It has buckets unless a block has room for the open leaves of all.
    pub fn new(profile: &Profile, tuning: Tuning, rows: RowsPlan, count: usize) -> Option<Self> {
        let plan = |keys: usize, has_buckets| {
            Self::of_keys(
                profile,
                tuning,
                rows,
                keys.next_power_of_two().max(MIN_KEYS),
                has_buckets,
            )
        };
        plan(count, false).or_else(|| plan((count - 1).isqrt() + 1, true))
    }

    /// The plan for so many `keys` in a bucket, if a block has room for their open leaves and for a tile of rows.
    fn of_keys(
        profile: &Profile,
        tuning: Tuning,
        rows: RowsPlan,
        keys: usize,
        has_buckets: bool,
    ) -> Option<Self> {
        // The states of all leaves take no more than twice the input.
        let input_bytes = profile.row_bytes() + rows.key.size();
        let max_keys = if has_buckets { MAX_BUCKETS } else { tuning.open_leaves };
        if keys > max_keys
            || profile.row_bytes() > MAX_HELD_ROW_BYTES
            || profile.state_bytes > 2 * LEAF * input_bytes
            || profile.push_instructions > MAX_INLINED_INSTRUCTIONS
        {
            return None;
        }

        // An open leaf is a state, a slot and a sequel.
        let open_bytes = |warps: usize| {
            keys.div_ceil(warps * WARP) * (profile.state_bytes + 2 * size_of::<u32>())
        };
        let resident_warps = |warps| {
            if open_bytes(warps) <= LIGHT_OPEN_BYTES { LIGHT_WARPS } else { LIGHT_WARPS / 2 }
        };
        let most = (keys / KEYS_TO_WARP)
            .max(MIN_WARPS)
            .min(tuning.sort_warps)
            .min(resident_warps(LIGHT_WARPS));
        let fewer = most.min(MIN_WARPS);
        let shapes =
            [(most, LEAF), (fewer, LEAF), (fewer, LEAF / 2), (fewer.div_ceil(2), LEAF / 2)];

        // These are the bytes of a row's tag in the kernel that folds, and in the one that sorts by bucket.
        let [fold_tag, sort_tag] = match (profile.reads_place, has_buckets) {
            (false, false) => [0, 0],
            (true, false) => [2, 0],
            (false, true) => [0, 2],
            (true, true) => [4, 4],
        };
        let bytes = |shape| {
            let tile = |tag_bytes| tile_bytes(profile, keys, shape, tag_bytes);
            [tile(fold_tag) + keys * size_of::<u32>(), tile(sort_tag)]
        };
        let fits = |&shape: &_| bytes(shape).iter().all(|&bytes| bytes <= tuning.shared_bytes);
        let (warps, held) = shapes.into_iter().find(fits)?;
        let [shared_bytes, sort_shared_bytes] = bytes((warps, held));

        let sizes = || profile.sizes.iter().map(|&size| size.max(1));
        let align = sizes().map(|size| 1 << size.trailing_zeros()).max().unwrap_or(1);
        (open_bytes(warps) <= MAX_OPEN_BYTES).then(|| Self {
            rows,
            keys,
            has_buckets,
            warps,
            // Registers are not held back for more blocks than the shared memory has room for.
            resident: (resident_warps(warps) / warps)
                .min(tuning.shared_bytes / shared_bytes)
                .max(1),
            held,
            batch: power_within(BATCH_BYTES / profile.row_bytes().max(1)).min(held),
            unroll: power_within(UNROLLED_INSTRUCTIONS / profile.push_instructions).min(LEAF),
            fan: profile.fan(tuning),
            reads_place: profile.reads_place,
            row_bytes: sizes().map(|size| size.next_multiple_of(align)).sum::<usize>().max(1),
            shared_bytes,
            sort_shared_bytes,
        })
    }

    pub fn threads(&self) -> usize {
        self.warps * WARP
    }

    /// The members of the C++ `Plan`, beside those of the rows.
    pub fn members(&self) -> String {
        let Self {
            keys, warps, resident, held, batch, unroll, fan, reads_place, row_bytes, ..
        } = self;
        let Self { has_buckets, shared_bytes, sort_shared_bytes, .. } = self;
        format!(
            "static constexpr u32 KEYS = {keys}, WARPS = {warps}, RESIDENT = {resident}, HELD = {held}, BATCH = {batch};
    static constexpr u32 UNROLL = {unroll}, FAN = {fan}, ROW_BYTES = {row_bytes}, SHARED_BYTES = {shared_bytes};
    static constexpr u32 COUNT_THREADS = {COUNT_THREADS}, HELPER_THREADS = {HELPER_THREADS};
    static constexpr u32 KEY_BITS = {}, SORT_SHARED_BYTES = {sort_shared_bytes}, GATHER_THREADS = {GATHER_THREADS};
    static constexpr bool READS_PLACE = {reads_place}, HAS_BUCKETS = {has_buckets};",
            keys.ilog2()
        )
    }

    pub fn tile(&self) -> usize {
        self.threads() * self.held
    }

    /// The most rows of a span, for `len` rows on a GPU that holds so many blocks at once.
    ///
    /// That is at least a leaf for each key, so the sequels have no more rows than the input.
    pub fn span(&self, len: usize, resident: usize) -> usize {
        let blocks = if self.has_buckets { BUCKET_WAVES * resident } else { resident };
        len.div_ceil(blocks).max(LEAF * self.keys).next_multiple_of(self.tile())
    }

    /// The most leaves and the most pieces that `len` rows of `count` keys have.
    pub fn leaves_and_pieces(&self, len: usize, count: usize) -> (usize, usize) {
        let long_keys = count.min(len / (LEAF * self.fan));
        (len / LEAF + count.min(len), len / (LEAF * WARP * self.fan) + long_keys)
    }
}

/// A bound on the size of a `SortedTile`, for so many `warps` whose threads each have `held` rows.
fn tile_bytes(
    profile: &Profile,
    keys: usize,
    (warps, held): (usize, usize),
    tag_bytes: usize,
) -> usize {
    // This is enough for the padding of any array, and for the few entries that it has beyond its length.
    const SLACK: usize = 2 * MAX_HELD_ROW_BYTES;
    let tile = warps * WARP * held;
    // A column has a gap after each leaf's worth of rows.
    let column = |&size: &usize| tile * size.max(1) + tile / LEAF * size.max(4) + SLACK;
    let columns: usize =
        profile.sizes.iter().chain((tag_bytes > 0).then_some(&tag_bytes)).map(column).sum();
    columns + (warps + 1) * (keys * size_of::<u16>() + SLACK)
}
