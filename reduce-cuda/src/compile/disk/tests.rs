use tempfile::TempDir;

use super::*;
use crate::compile::nvrtc::Target;

/// An entry takes 116 bytes.
const CODE: [u8; 100] = [7; 100];

fn folder(max_bytes: u64) -> (TempDir, Folder) {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("caches/reducible");
    (root, Folder { path, max_bytes })
}

fn key(source: &str) -> Key {
    Key::new("13.0.88", &Target::Cubin(90).options(), source)
}

impl Folder {
    /// Whether it takes a compilation to get the right code.
    fn compiles(&self, key: &Key) -> bool {
        let mut has_compiled = false;
        let code = self.get(key, || {
            has_compiled = true;
            Ok(CODE.to_vec())
        });
        assert_eq!(code, Ok(CODE.to_vec()));
        has_compiled
    }

    fn entry(&self, source: &str) -> PathBuf {
        self.path.join(key(source).file_name())
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.path).unwrap().count()
    }
}

fn age(path: &Path, hours: u64) {
    mark_used(path, SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
}

#[test]
fn each_part_of_the_key_counts() {
    let (_root, folder) = folder(MAX_BYTES);
    let keys = [
        key("a"),
        key("b"),
        Key::new("13.0.48", &Target::Cubin(90).options(), "a"),
        Key::new("13.0.88", &Target::Cubin(75).options(), "a"),
        Key::new("13.0.88", &Target::Cubin(90).options()[..2], "a"),
        Key::new("13.0.8", &Target::Cubin(90).options(), "8a"),
    ];
    assert!(keys.iter().all(|key| folder.compiles(key)));
    assert!(keys.iter().all(|key| !folder.compiles(key)));
    assert_eq!(folder.file_count(), keys.len());
}

#[test]
fn a_failure_is_not_kept() {
    let (_root, folder) = folder(MAX_BYTES);
    assert_eq!(folder.get(&key("a"), || Err(Error::Panicked)), Err(Error::Panicked));
    assert_eq!(folder.file_count(), 0);
}

#[test]
fn a_damaged_entry_is_replaced() {
    let (_root, folder) = folder(MAX_BYTES);
    assert!(folder.compiles(&key("a")) && folder.compiles(&key("b")));
    let [whole, swapped] = ["a", "b"].map(|source| fs::read(folder.entry(source)).unwrap());
    let cut = (0..whole.len()).map(|len| whole[..len].to_vec());
    let flipped = (0..whole.len()).map(|at| {
        let mut entry = whole.clone();
        entry[at] ^= 1;
        entry
    });
    for entry in cut.chain(flipped).chain([swapped, [&whole[..], &[0]].concat()]) {
        fs::write(folder.entry("a"), entry).unwrap();
        assert!(folder.compiles(&key("a")) && !folder.compiles(&key("a")));
    }
}

#[test]
fn what_cannot_be_written_is_compiled_each_time() {
    let (root, folder) = folder(MAX_BYTES);
    fs::write(root.path().join("caches"), "").unwrap();
    assert!(folder.compiles(&key("a")) && folder.compiles(&key("a")));

    fs::remove_file(root.path().join("caches")).unwrap();
    folder.prepare().unwrap();
    fs::create_dir(folder.entry("a")).unwrap();
    assert!(folder.compiles(&key("a")) && folder.compiles(&key("a")));
    assert_eq!(folder.file_count(), 1);
}

#[test]
#[cfg(unix)]
fn only_the_user_has_access() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let mode = |path: &Path| fs::metadata(path).unwrap().mode() & 0o777;
    let allow = |path: &Path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));

    let (_root, folder) = folder(MAX_BYTES);
    assert!(folder.compiles(&key("a")));
    assert_eq!([mode(&folder.path), mode(&folder.entry("a"))], [0o700, 0o600]);

    allow(&folder.entry("a"), 0o666).unwrap();
    assert!(folder.compiles(&key("a")));
    assert_eq!(mode(&folder.entry("a")), 0o600);

    for shared in [0o770, 0o707] {
        allow(&folder.path, shared).unwrap();
        assert!(folder.compiles(&key("a")) && folder.compiles(&key("b")));
        assert_eq!((folder.file_count(), mode(&folder.path)), (1, shared));
    }
    allow(&folder.path, 0o755).unwrap();
    assert!(!folder.compiles(&key("a")));

    let metadata = fs::metadata(&folder.path).unwrap();
    assert!(check_only_writer(&metadata, metadata.uid() ^ 1).is_err());
}

#[test]
fn the_least_recently_used_entry_goes() {
    let (_root, folder) = folder(3 * 116);
    for (source, hours) in [("a", 4), ("b", 3), ("c", 2)] {
        assert!(folder.compiles(&key(source)));
        age(&folder.entry(source), hours);
    }
    assert!(!folder.compiles(&key("a")) && folder.compiles(&key("d")));
    assert_eq!(folder.get(&key("e"), || Ok(vec![0; 999])), Ok(vec![0; 999]));
    let kept = ["a", "b", "c", "d", "e"].map(|source| folder.entry(source).exists());
    assert_eq!(kept, [true, false, true, true, false]);
}

#[test]
fn stray_files_go_and_those_of_others_stay() {
    let (_root, folder) = folder(3 * 116);
    folder.prepare().unwrap();
    let name = key("a").file_name();
    let files = [
        (format!("{name}.Stray123"), 1, 2, false),
        (format!("{name}.Fresh123"), 1, 0, true),
        (format!("{name}.bak"), 999, 2, true),
        (format!("{PREFIX}{}{SUFFIX}", "x".repeat(HASH_DIGITS)), 999, 2, true),
        ("notes.kernel".into(), 999, 2, true),
    ];
    for (name, bytes, hours, _) in &files {
        fs::write(folder.path.join(name), vec![0; *bytes]).unwrap();
        age(&folder.path.join(name), *hours);
    }
    assert!(folder.compiles(&key("a")) && !folder.compiles(&key("a")));
    for (name, .., stays) in files {
        assert_eq!(folder.path.join(&name).exists(), stays, "{name}");
    }
}

#[test]
fn writers_at_once_leave_whole_entries() {
    let (_root, folder) = folder(MAX_BYTES);
    let (key, path, code) = (key("a"), folder.entry("a"), vec![7; 20_000]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                folder.prepare().unwrap();
                for _ in 0..25 {
                    folder.write(&path, &key, &code).and(folder.evict()).unwrap();
                    assert_eq!(folder.read(&path, &key).unwrap(), code);
                }
            });
        }
    });
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn the_variable_names_the_folder_or_none() {
    let chosen = |value: Option<&str>| Some(Folder::chosen(value.map(Into::into))?.path);
    let default = dirs::cache_dir().map(|caches| caches.join("reducible"));
    assert_eq!([chosen(None), chosen(Some(""))], [default.clone(), default]);
    assert_eq!(chosen(Some("here")), Some(std::env::current_dir().unwrap().join("here")));
    assert_eq!(chosen(Some("off")), None);
}
