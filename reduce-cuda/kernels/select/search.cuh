// The steps that select from one group.
//
// A sample gives a bracket, and one pass *sifts* the words in it into a list. Rounds of counting narrow the bracket,
// in the list if that has the wanted ranks and else in the rows. The few *winners* that are left are sorted.
//
// A team of blocks takes the steps. One block alone takes them all at once, and works in shared memory. With
// `Plan::SPLIT`, several share the group, each step is a launch, and the last block to end one draws the conclusions.

#pragma once

#include "collective/grid.cuh"
#include "select/sample.cuh"
#include "select/sort.cuh"

namespace rs {

// The words of a block's buffer: its list if it is alone, and else the words on their way to the list.
constexpr u32 BUFFER = Plan::BUFFER;

// A quantile's bracket is narrow enough with so many words.
constexpr u32 FEW = Plan::SPLIT ? 256 : 64;

struct Storage {
    SortWord buffer[BUFFER];
    union {
        u32 bins[BINS];
        SortWord winners[sizeof(u32[BINS]) / sizeof(SortWord)];
    };
    u32 gathered;
    u64 reserved;
};

// What the steps have found so far.
struct Progress {
    Counted bracket;
    // The numbers of items, of listed words if the list has the wanted ranks, and of winners.
    u64 kept, listed, winners;
    // No item has a greater head than this or than the low end of the first bracket. For a quantile, it is set
    // only if it is the greatest that there can be.
    u32 head;
};

// The memory of one group's search.
struct Workspace {
    Progress& progress;
    // The list, with its capacity.
    WordList list;
    // Two arrays of `room` winners. The second is needed only for more than a buffer holds.
    SortWord* winners[2];
    u64 room;
    // With `Plan::SPLIT`, the counts of all blocks and a ticket, which are zeros between the steps.
    u64* totals;
    u32* ticket;
};

struct Search {
    const Picks& picks;
    const Workspace& space;
    Storage& storage;
    // This block's number in its team, and the size of that.
    u32 member, members;

    DEVICE void sample() const {
        Bracket bracket = Bracket::everything();
        if (rows().len > space.list.len) {
            const Sample sample(picks.wanted, rows().len);
            sample.take(rows(), part(sample.count * sample.clump, THREADS), space.list.words);
            if (!join()) return;
            bracket = sample.bracket(picks.wanted, rows().len, space.list.words, storage.bins);
        } else if (member > 0) {
            return;
        }
        if (threadIdx.x == 0) space.progress = {{bracket}};
    }

    DEVICE void sift() const {
        Progress& progress = space.progress;
        const Bracket bracket = progress.bracket;
        u32 kept = 0, above = 0, head = 0;
        gather<true>(rows(), bracket, space.list, progress.bracket.inside, [&](const Held& words, u32 own) {
            kept += own, head = max(head, greatest_head(words));
#pragma unroll
            for (const SortWord& word : words) above += Plan::QUANTILES && bracket.high < word;
        });
        if (Plan::SKIPS) add(progress.kept, sum_of_block(kept));
        if (Plan::QUANTILES) add(progress.bracket.above, sum_of_block(above));
        head = greatest_of_lanes(SortWord::of(head, 0), WARP).limbs[0];
        const u32 least = Plan::QUANTILES ? SortWord::greatest().head() : bracket.low.head() + 1;
        if (lane_id() == 0 && head >= least) atomicMax(&progress.head, head);
        if (!join() || threadIdx.x > 0) return;

        if (!Plan::SKIPS) progress.kept = rows().len;
        if (progress.kept == 0) return;
        Counted& counted = progress.bracket;
        const u64 first = picks.wanted.rank(progress.kept), last = picks.wanted.last_rank(progress.kept);
        const bool has_missed = first < counted.above || last >= counted.above + counted.inside;
        if (has_missed) counted = {Bracket::everything(), 0, progress.kept};
        else if (counted.inside <= space.list.len) progress.listed = counted.inside;
        const SortWord top = SortWord::of(max(progress.head, bracket.low.head()), SortWord::HEAD_SHIFT);
        if (!Plan::QUANTILES) counted.high = top | SortWord::ones(SortWord::HEAD_SHIFT);
    }

    // Takes one round, and returns whether one was needed.
    DEVICE bool narrow() const {
        Counted bracket = space.progress.bracket;
        if (Plan::QUANTILES ? bracket.inside <= FEW : bracket.above + bracket.inside <= space.room) return false;
        const u64 rank = picks.wanted.rank(space.progress.kept);
        if (const WordList list = listed(); list.len > 0) bracket.count(storage.bins, list, part(list.len, TILE));
        else bracket.count(storage.bins, rows(), part(rows().len, TILE));
        if constexpr (Plan::SPLIT) {
            for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) {
                if (storage.bins[bin] > 0) atomicAdd(space.totals + bin, u64(storage.bins[bin]));
            }
            if (!join()) return true;
            bracket.keep(space.totals, rank);
            for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) space.totals[bin] = 0;
        } else {
            bracket.keep(storage.bins, rank);
        }
        if (threadIdx.x == 0) space.progress.bracket = bracket;
        return true;
    }

    DEVICE void collect() const {
        Progress& progress = space.progress;
        const Counted bracket = progress.bracket;
        const WordList winners{space.winners[0], Number(space.room)};
        SortWord below{};
        const auto look_below = [&](const Held& words, u32) {
#pragma unroll
            for (const SortWord& word : words) below = Plan::QUANTILES && word < bracket.low ? greater(below, word) : below;
        };
        const WordList list = listed();
        if (list.len > 0) gather<false>(list, bracket, winners, progress.winners, look_below);
        else gather<false>(rows(), bracket, winners, progress.winners, look_below);
        // The second rank of a quantile may lie below the bracket. Each block adds its best word from there.
        if (!Plan::QUANTILES || picks.wanted.last_rank(progress.kept) < bracket.above + bracket.inside) return;
        below = greatest_of_block(below);
        if (threadIdx.x > 0 || !below.exists()) return;
        if (const u64 place = atomicAdd(&progress.winners, 1ull); place < winners.len) winners.words[place] = below;
    }

    // Sorts the winners in runs that fit the buffer, and writes the results if there is only one.
    DEVICE void sort() const {
        const Progress& progress = space.progress;
        const u64 count = min(progress.winners, space.room);
        const bool is_counted = !Plan::QUANTILES && members >= WARP && count <= BUFFER;
        // A large team is done sooner if each warp finds the rank of a winner by counting.
        for (u64 own = this->own() / WARP; is_counted && own < count; own += members * (THREADS / WARP)) {
            const u32 rank = rank_in_warp(space.winners[0], count, space.winners[0][own]);
            if (lane_id() == 0) picks.best(rank, space.winners[0][own]);
        }
        for (u64 first = u64(member) * BUFFER; !is_counted && first < count; first += u64(members) * BUFFER) {
            const u32 len = share(count, first, BUFFER);
            __syncthreads();
            for (u32 i = threadIdx.x; i < len; i += THREADS) storage.buffer[i] = space.winners[0][first + i];
            sort_in_block(storage.buffer, len);
#pragma unroll 1
            for (u32 i = threadIdx.x; i < len && !Plan::QUANTILES; i += THREADS) {
                if (count > BUFFER) space.winners[0][first + i] = storage.buffer[i];
                else picks.best(i, storage.buffer[i]);
            }
        }
        const bool has_greatest = is_greatest(progress.head);
        if constexpr (!Plan::QUANTILES) picks.close(progress.kept, own(), u64(members) * THREADS);
        else if (own() == 0) picks.quantile(storage.buffer, count, progress.bracket.above, progress.kept, has_greatest);
    }

    // Takes a `round` of merging the runs, and returns whether it was needed. The last writes the results.
    DEVICE bool merge(u32 round) const {
        const WordList runs{round % 2 ? space.winners[1] : space.winners[0],
                            Number(min(space.progress.winners, space.room))};
        u64 run = BUFFER;
        for (u32 earlier = 0; earlier < round; earlier++) run *= WAYS;
        if (Plan::QUANTILES || run >= runs.len) return false;
#pragma unroll 1
        for (u64 place = own(); place < runs.len; place += u64(members) * THREADS) {
            const u64 merged = merged_place(runs, run, place);
            if (WAYS * run >= runs.len) picks.best(merged, runs.words[place]);
            else (round % 2 ? space.winners[0] : space.winners[1])[merged] = runs.words[place];
        }
        return true;
    }

private:
    DEVICE const Rows& rows() const { return picks.rows; }

    // This thread's number in the team.
    DEVICE u64 own() const { return u64(member) * THREADS + threadIdx.x; }

    // This block's part of `len` numbers, which starts on a multiple of `unit`.
    DEVICE Range part(Number len, u32 unit) const {
        if constexpr (!Plan::SPLIT) return {0, len};
        const u64 each = ceil_div(ceil_div(len, Number(members)), Number(unit)) * u64(unit);
        return {Number(min(member * each, u64(len))), Number(min((member + 1) * each, u64(len)))};
    }

    // Returns whether this block is the last of its team to come here. That one sees all that the team has written.
    DEVICE bool join() const {
        __syncthreads();
        return !Plan::SPLIT || __syncthreads_or(threadIdx.x == 0 && take_ticket(space.ticket, members - 1) == members - 1);
    }

    DEVICE void add(u64& total, u32 of_block) const {
        if (threadIdx.x == 0 && of_block > 0) atomicAdd(&total, u64(of_block));
    }

    DEVICE WordList listed() const { return {space.list.words, Number(space.progress.listed)}; }

    // Appends the words in a bracket, or for the best items also above it, to a list. Its `total` counts them, even
    // if they do not fit. `inspect` sees each tile once.
    template <bool IS_HOT, class Source, class Inspect>
    DEVICE void gather(const Source& source, Bracket bracket, WordList list, u64& total, Inspect inspect) const {
        // A block of a team fills its buffer, and then reserves room in the list with one atomic operation. If the
        // buffer was too small, it reads its part again.
        const u32 count = fill<IS_HOT>(source, bracket, Plan::SPLIT ? WordList{storage.buffer, BUFFER} : list, inspect);
        if (count == 0) return;
        if (threadIdx.x == 0) storage.reserved = atomicAdd(&total, u64(count));
        if constexpr (Plan::SPLIT) {
            __syncthreads();
            if (storage.reserved + count > list.len) return;
            const WordList to{list.words + storage.reserved, count};
            if (count > BUFFER) fill<false>(source, bracket, to, [](const Held&, u32) {});
            else for (u32 i = threadIdx.x; i < count; i += THREADS) to.words[i] = storage.buffer[i];
        }
    }

    // Writes the block's part of those words to a list of its own, and counts them.
    template <bool IS_HOT, class Source, class Inspect>
    DEVICE u32 fill(const Source& source, Bracket bracket, WordList to, Inspect inspect) const {
        __syncthreads();
        if (threadIdx.x == 0) storage.gathered = 0;
        __syncthreads();
        for_each_tile<IS_HOT>(source, part(source.len, TILE), [&](const Held& words, u32 kept, Number first) {
            inspect(words, kept);
            if (!Plan::QUANTILES && is_same<Source, Rows> && bound_of(words, first) < bracket.low) return;
            u32 marks = 0;
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                if (Plan::QUANTILES ? bracket.holds(words[i]) : !(words[i] < bracket.low)) marks |= 1u << i;
            }
            if (marks == 0) return;
            u32 place = atomicAdd(&storage.gathered, u32(__popc(marks)));
            if (place + __popc(marks) > to.len) return;
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                if (marks >> i & 1) to.words[place++] = words[i];
            }
        });
        __syncthreads();
        return storage.gathered;
    }
};

}  // namespace rs
