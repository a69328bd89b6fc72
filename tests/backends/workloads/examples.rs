//! The workloads that are examples too.

#![allow(dead_code, reason = "each has a `main`")]

#[path = "../../../examples/n_body.rs"]
mod n_body;
#[path = "../../../examples/point_cloud.rs"]
mod point_cloud;
#[path = "../../../examples/price_bars.rs"]
mod price_bars;
#[path = "../../../examples/recurrence.rs"]
mod recurrence;
#[path = "../../../examples/softmax_top_k.rs"]
mod softmax_top_k;

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::prelude::*;

use self::point_cloud::{Cloud, scan};
use self::price_bars::{Bar, Kind, Prices, Trade, market, volatility};
use self::softmax_top_k::Sampler;
use super::softmax::Likeliest;
use super::{assert_close, checked, draw, engine};
use crate::harness::{agree, agree_over};

cases! {
    fn a_point_cloud(target) {
        let points = draw(5000, scan);
        let query = over(&points).skip_nan().map(device_fn!(|p: [f32; 3]| Cloud::of(p.into())));
        agree(target, scan, fuse(&query, Combine));
        let Some(cloud) = checked(target, query, Combine, 1e-9) else { return };

        let kept: Vec<_> = points.iter().filter(|p| !p[2].is_nan()).map(|p| p.map(f64::from)).collect();
        let along = |axis: usize| kept.iter().map(move |p| p[axis]);
        let mean = [0, 1, 2].map(|axis| along(axis).sum::<f64>() / kept.len() as f64);
        assert_eq!(cloud.count, kept.len() as u64);
        for i in 0..3 {
            assert_eq!(Some(cloud.low.to_array()[i]), along(i).reduce(f64::min));
            assert_eq!(Some(cloud.high.to_array()[i]), along(i).reduce(f64::max));
            assert_close(cloud.centroid.to_array()[i], mean[i], 1e-12);
            for j in 0..3 {
                let sum: f64 = kept.iter().map(|p| (p[i] - mean[i]) * (p[j] - mean[j])).sum();
                assert_close(cloud.covariance()[i][j], sum / kept.len() as f64, 1e-9);
            }
        }
    }

    fn stars_under_gravity(target) {
        let Some(engine) = engine(target) else { return };
        let (start, mut ends) = (n_body::Cluster::new(150), Vec::new());
        for (star, found) in start.stars.iter().zip(n_body::accelerations(&engine, &start.stars).unwrap()) {
            let plain: glam::Vec3 = start.stars.iter().map(|&other| n_body::pull(*star, other)).sum();
            assert!(found.distance(plain) < 1e-4 * plain.length());
        }
        for engine in [engine, crate::engines::oracle()] {
            let mut cluster = start.clone();
            (0..10).try_for_each(|_| cluster.step(&engine)).unwrap();
            ends.push((cluster.totals(&engine).unwrap(), cluster));
        }
        assert_eq!(ends[0], ends[1]);
        let (before, after) = (start.totals(&Engine::cpu()).unwrap(), ends[0].0);
        assert!(ends[0].1 != start && before.momentum.distance(after.momentum) < 1e-6);
        assert_close(after.energy.into(), before.energy.into(), 1e-4);
    }

    fn the_likeliest_tokens(target) {
        let tokens = |rng: &mut Rng, len| -> (Vec<_>, Vec<_>) {
            (0..len).map(|_| (f32::from(rng.i16(-2000..2000)) / 128.0, rng.u32(..4) > 0)).unzip()
        };
        let ((logits, allowed), reducer) = (tokens(&mut Rng::with_seed(5), 5000), Likeliest::<3> { temperature: 0.5 });
        let query = over(&logits).mask(&allowed);
        agree_over(target, tokens, fuse(&query, reducer));
        let Some(best) = checked(target, query, reducer, 1e-4) else { return };

        let weight = |id: usize| (f64::from(logits[id]) / 0.5).exp();
        let mut ids: Vec<_> = (0..logits.len()).filter(|&id| allowed[id]).collect();
        ids.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        let total: f64 = ids.iter().map(|&id| weight(id)).sum();
        for (token, id) in best.into_iter().zip(ids) {
            assert_eq!(token.id as usize, id);
            assert_close(token.score.into(), weight(id) / total, 1e-5);
        }
    }

    fn a_sampler(target) {
        let Some(engine) = engine(target) else { return };
        let logits = [1.0_f32, 9.0, 4.0, 3.0, 2.0].map(f32::ln);
        let (logits, allowed) = (engine.upload(&logits).unwrap(), engine.upload(&[true, false, true, true, true]).unwrap());
        let nucleus = |k, top_p| Sampler { temperature: 1.0, k, top_p }.nucleus(&logits, &allowed).unwrap();
        let ids = |k, top_p| Vec::from_iter(nucleus(k, top_p).iter().map(|token| token.0));
        assert_eq!([ids(9, 1.0), ids(9, 0.75), ids(9, 0.1), ids(2, 1.0)], [vec![2, 3, 4, 0], vec![2, 3, 4], vec![2], vec![2, 3]]);
        assert_close(nucleus(2, 1.0)[0].1.into(), 4.0 / 7.0, 1e-6);
    }

    fn a_recurrence(target) {
        let Some(engine) = engine(target) else { return };
        let steps = recurrence::steps(3 * 70);
        let states = recurrence::at_once(&engine, &steps, 3).unwrap();
        assert_eq!(states, recurrence::step_by_step(&steps, 3).unwrap());
        let last = steps.iter().skip(2).step_by(3).fold(0.0, |state, step| f64::from(step.decay) * state + f64::from(step.input));
        assert_close(states[3 * 70 - 1].into(), last, 1e-5);
    }

    fn a_rolling_volatility(target) {
        let Some(engine) = engine(target) else { return };
        let found = volatility(&engine.upload(&[1.0, 2.0, 8.0, 32.0]).unwrap(), 2).unwrap();
        assert_close(found[0], 2_f64.ln() / 2_f64.sqrt(), 1e-15);
        assert_eq!(found[1..], [0.0]);
    }

    fn a_price_bar(target) {
        let trades = draw(2000, market());
        let query = over(&trades).map(device_fn!(|trade: Trade| Bar::from(trade)));
        agree(target, market(), fuse(&query, Combine));
        let Some(bar) = checked(target, query.clone(), Combine, 0.0) else { return };

        let minutes = Vec::from_iter((0..2000).map(|number| number / 300));
        let bar_of = |trades| over(trades).map(device_fn!(|trade: Trade| Bar::from(trade))).combine().unwrap();
        let bars = query.on(&engine(target).unwrap()).runs(&minutes).combine().unwrap();
        assert_eq!(bars, Vec::from_iter((0..).zip(trades.chunks(300).map(bar_of))));

        let volume = |kind| trades.iter().filter(|t| t.kind == kind).map(|t| u64::from(t.size)).sum();
        let prices: Vec<_> = trades.iter().filter(|t| t.kind != Kind::Cancelled).map(|t| t.price).collect();
        let (mut high, mut low, mut drawdown) = (f64::MIN, f64::MAX, 0.0_f64);
        for &price in &prices {
            (high, low) = (high.max(price), low.min(price));
            drawdown = drawdown.max(high - price);
        }
        let prices = Prices { open: prices[0], high, low, close: prices[prices.len() - 1], drawdown };
        assert_eq!(bar, Bar { prices: Some(prices), bought: volume(Kind::Buy), sold: volume(Kind::Sell) });
    }
}
