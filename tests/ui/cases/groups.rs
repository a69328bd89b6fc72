use reducible::prelude::*;

fn main() {
    let xs = [1.0_f32, 2.0];
    let _ = over(&xs).enumerate().segments(&[0, 2]);
    let _ = over(&xs).segments(0..=2);
    let _ = over(&xs).by_key(&xs, 2);
    let _ = over(&xs).group_by(&xs);
    let _ = RunningGroups::new(Sum).push(over(&xs).runs(&[0, 1]));
    let _ = over(&xs).runs(&[0, 1]).axes(&[0]);
    let _ = over(&xs).shape(&[2]).reduce_into(Sum, &mut [0.0]);
}
