//! Results that stay where the engine runs, and the errors that a queue reports.

use reducible::prelude::*;
use reducible::{Error, Flagged};

on_each_engine! {
    fn queued_reductions_of_every_form_feed_each_other(engine) {
        let xs = engine.upload(&[1, 8, 3, 4, 5, 6])?;
        let (offsets, keys) = (engine.upload(&[0_u8, 1, 3])?, engine.upload(&[2, 2, 0, 1, 1, 1])?);
        let (mut three, mut two) = (engine.upload(&[0; 3])?, engine.upload(&[0; 2])?);
        let (mut one, mut by_key) = (engine.upload(&[0; 2])?, engine.upload(&[0_i64; 3])?);
        let (mut runs, mut last) = (engine.upload(&[(0, 0); 4])?, engine.upload(&[(0, 0)])?);

        let mut queue = engine.queue()?;
        assert_eq!(queue.push(over(&xs).shape(&[2, 3]).axes(&[0]), Max, &mut three)?, 3);
        assert_eq!(queue.push(over(&three).segments(&offsets), Min, &mut two)?, 2);
        assert_eq!(queue.push(over(&two), Max, &mut one)?, 1);
        queue.push(over(&xs).by_key(&keys, 3), Sum, &mut by_key)?;
        assert_eq!(queue.push(over(&xs).runs(&keys), Min, &mut runs)?, 3);
        queue.push(over(&xs).strided(5, &[6], &[-1]), ArgMax, &mut last)?;
        drop((xs, offsets, keys));
        queue.wait()?;
        assert_eq!((three.to_vec()?, two.to_vec()?, one.to_vec()?), (vec![4, 8, 6], vec![4, 6], vec![6, 0]));
        assert_eq!((by_key.to_vec()?, last.to_vec()?), (vec![3, 15, 9], vec![(4, 8)]));
        assert_eq!(runs.to_vec()?, [(2, 1), (0, 3), (1, 4), (0, 0)]);
    }

    fn an_error_is_reported_once_and_spares_the_other_queued_reductions(engine) {
        let xs = engine.upload(&[1, 8, 3])?;
        let (mut results, mut good) = (engine.upload(&[0; 2])?, engine.upload(&[0; 2])?);
        let (keys, offsets) = (engine.upload(&[0_i16, -7, 1])?, engine.upload(&[0_u64, 9, 3])?);
        let (gap, halves) = (engine.upload(&[0_u64, 3, 3])?, engine.upload(&[0_u64, 1, 3])?);
        let mut queue = engine.queue()?;
        let errors = [
            Error::BadKey { index: 1, key: -7, count: 2 },
            Error::BadOffset { index: 1, offset: 9, len: 3 },
            Error::Empty { group: Some(1) },
            Error::Empty { group: None },
        ];
        for (number, error) in errors.into_iter().enumerate() {
            let pushed = match number {
                0 => queue.push(over(&xs).by_key(&keys, 2), Max, &mut results),
                1 => queue.push(over(&xs).segments(&offsets), Max, &mut results),
                2 => queue.push(over(&xs).segments(&gap), Max, &mut results),
                _ => queue.push(over(&xs).filter(device_fn!(|x: i32| x < 0)), Max, &mut results),
            };
            good = engine.upload(&vec![0; good.len()])?;
            queue.push(over(&xs).segments(&halves), Max, &mut good)?;
            // The CPU finds it at once.
            assert_eq!(pushed.map(drop).and(queue.wait()), Err(error));
            assert_eq!((queue.wait(), good.to_vec()?), (Ok(()), vec![1, 8]));
        }
        let short = queue.push(over(&xs), Max, &mut engine.upload(&[0; 0])?);
        assert_eq!(short, Err(Error::ShortDestination { results: 1, len: 0 }));
    }

    fn an_optional_result_lies_as_a_value_and_a_flag(engine) {
        let (xs, offsets) = (engine.upload(&[1.5_f32, 2.5])?, engine.upload(&[0, 0, 2])?);
        let mut results = engine.upload(&[Flagged { value: 9.0, is_some: true }; 2])?;
        engine.queue()?.push(over(&xs).segments(&offsets), Optional(Max).flagged(), &mut results)?;
        let results = results.to_vec()?;
        assert_eq!((results[0], results[1].into()), (Flagged::default(), Some(2.5_f32)));
        assert_eq!((size_of::<Flagged<f32>>(), std::mem::offset_of!(Flagged<f32>, is_some)), (8, 4));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_queue_reports_a_fault_and_refuses_what_it_cannot_write_on_the_gpu() -> Result<(), Error> {
    #[derive(Clone, Copy, Reducible)]
    #[repr(u8)]
    enum Side {
        Left = 1,
    }

    let engine = Engine::cuda(0)?;
    let (places, table) = (engine.upload(&[0_usize, 5])?, engine.upload(&[1_i32, 2])?);
    let (mut queue, mut total) = (engine.queue()?, engine.upload(&[0_i64])?);
    queue.push(
        over(&places).map(device_fn!([table] |place: usize| table[place])),
        Sum,
        &mut total,
    )?;
    assert_eq!(queue.wait(), Err(Error::BadIndex));

    assert!(matches!(queue.push(over(&table), Sum, &mut [0]), Err(Error::DifferentDevices { .. })));
    let on_cpu = Engine::cpu().queue()?.push(over(&table), Sum, &mut total);
    assert!(matches!(on_cpu, Err(Error::DifferentDevices { .. })));
    let (sides, mut first) = (engine.upload(&[Side::Left])?, engine.upload(&[Side::Left])?);
    assert!(matches!(queue.push(over(&sides), First, &mut first), Err(Error::NotQueued(_))));
    Ok(())
}
