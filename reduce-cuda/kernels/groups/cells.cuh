// The items at one position of each array, in registers and in shared memory.

namespace rs {

template <class Column> struct Cell {
    typename Column::Item item;
};

template <class... Columns> struct Cells : Cell<Columns>... {
    DEVICE void load(const Input<Columns...>& input, u64 position) {
        ((Cell<Columns>::item = input.Columns::items[position]), ...);
    }

    template <class Op>
    DEVICE void push(Op& op, typename Op::State& state, u64 index, u64 position) const {
        op.push(state, index, position, Cell<Columns>::item...);
    }
};

// Room for `LEN` items. A gap after every `PITCH` of them puts those that lie `PITCH` apart in
// different banks.
template <class Column, u32 LEN, u32 PITCH> struct Shelf {
    typedef typename Column::Item Item;
    static constexpr u32 GAP = sizeof(Item) < 4 ? 4 / sizeof(Item) : 1;

    Item items[LEN + LEN / PITCH * GAP + 1];

    // The item `first + step`. The sum must not carry into the multiples of `PITCH`.
    DEVICE Item& at(u32 first, u32 step) {
        return (items + first + first / PITCH * GAP)[step + step / PITCH * GAP];
    }
};

template <u32 LEN, u32 PITCH, class... Columns> struct Shelves : Shelf<Columns, LEN, PITCH>... {
    DEVICE void put(u32 first, u32 step, const Cells<Columns...>& cells) {
        ((Shelf<Columns, LEN, PITCH>::at(first, step) = cells.Cell<Columns>::item), ...);
    }

    DEVICE void take(u32 first, u32 step, Cells<Columns...>& cells) {
        ((cells.Cell<Columns>::item = Shelf<Columns, LEN, PITCH>::at(first, step)), ...);
    }
};

}  // namespace rs
