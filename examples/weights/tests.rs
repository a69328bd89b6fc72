use std::io::Write;
use std::path::{Path, PathBuf};

use reducible::Engine;
use safetensors::SafeTensors;

use crate::report;
use crate::statistics::Statistics;

fn printed(path: &Path) -> Result<String, String> {
    let mut out = Vec::new();
    report(path, &[Engine::cpu()], &mut out).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(out)
        .unwrap()
        .split(' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" "))
}

fn printed_for(bytes: &[u8]) -> Result<String, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    printed(file.path())
}

/// A byte, two `f32`s, an `f16` and an empty tensor, after a header with `spaces` at its end.
fn sample(spaces: usize) -> Vec<u8> {
    let header = concat!(
        r#"{"byte":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},"#,
        r#""pair":{"dtype":"F32","shape":[1,2],"data_offsets":[1,9]},"#,
        r#""half":{"dtype":"F16","shape":[],"data_offsets":[9,11]},"#,
        r#""void":{"dtype":"F64","shape":[0],"data_offsets":[11,11]}}"#,
    );
    let header = header.to_owned() + &" ".repeat(spaces);
    let twelve = [0x00, 0x4a];
    let len = (header.len() as u64).to_le_bytes();
    [&len[..], header.as_bytes(), &[7], &3_f32.to_le_bytes(), &(-4_f32).to_le_bytes(), &twelve]
        .concat()
}

#[test]
fn tensors_are_read_at_any_alignment() {
    let expected = "byte 1 skipped: U8\n\
                    half 1 12.0 144.0 12.0 at 0, 12.0 at 0; median 12.0, 99.9% within 12.0\n\
                    pair 2 -1.0 25.0 -4.0 at 1, 3.0 at 0; median -0.5, 99.9% within 3.999; absmax sums to 4.0 over rows and 7.0 over columns\n\
                    void 0 0.0 0.0 none\n\
                    3 tensors, 3 floats, global L2 norm 13\n";
    for spaces in 0..8 {
        let found = printed_for(&sample(spaces)).unwrap();
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn a_missing_or_damaged_file_is_an_error() {
    assert!(printed(Path::new("absent.safetensors")).unwrap_err().contains("os error 2"));
    let whole = sample(0);
    let cut = (0..whole.len()).map(|len| &whole[..len]);
    for damaged in cut.chain([&b"version https://git-lfs.github.com/spec/v1\n"[..]]) {
        assert!(printed_for(damaged).unwrap_err().starts_with("not a whole safetensors file: "));
    }
}

/// The expected values were computed by NumPy, in `f64`.
#[test]
#[ignore = "needs MINILM, the path of model.safetensors of sentence-transformers/all-MiniLM-L6-v2"]
fn minilm() {
    let close =
        |found: f64, expected: f64| assert!((found / expected - 1.0).abs() < 1e-12, "{found}");
    let path = PathBuf::from(std::env::var_os("MINILM").expect("MINILM is set"));

    let text = printed(&path).unwrap();
    let (_, norm) = text.split_once("103 tensors, 22713216 floats, global L2 norm ").unwrap();
    close(norm.trim().parse().unwrap(), 280.376_227_489_462_9);

    let bytes = std::fs::read(&path).unwrap();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let of_tensor = |(_, tensor)| Statistics::of(&tensor, &Engine::cpu()).unwrap();
    let all = Vec::from_iter(file.tensors().into_iter().filter_map(of_tensor));
    close(all.iter().map(|found| found.median).sum(), 7.814_146_783_699_243);
    close(all.iter().map(|found| found.clip).sum(), 43.327_568_078_779_5);
    let words = file.tensor("embeddings.word_embeddings.weight").unwrap();
    let found = Statistics::of(&words, &Engine::cpu()).unwrap().unwrap();
    close(found.sum, 138.050_722_149_236_18);
    close(found.squares, 36_262.552_880_378_1);
    close(found.median, 2.333_930_751_774_46e-5);
    close(found.clip, 0.198_148_123_964_665_9);
    close(found.absmax.unwrap()[0], 5_292.188_118_055_463);
    close(found.absmax.unwrap()[1], 102.477_514_415_979_39);
    assert_eq!(found.extremes, Some(((62, -0.507_324_218_75), (38_883, 1.049_399_971_961_975))));
}
