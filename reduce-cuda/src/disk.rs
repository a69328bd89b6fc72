//! Keeps compiled kernels in files, for later processes.
//!
//! An entry is a checksum and then the code. Its name is a hash of its key, and the checksum covers
//! the key too. Whatever goes wrong here is logged, and costs only a compilation.

use std::ffi::{CString, OsString};
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use reduce_core::Error;
use xxhash_rust::xxh3::Xxh3Default;

/// The most that all entries take together.
const MOST_BYTES: u64 = 128 << 20;

/// A temporary file of this age has lost its writer.
const STRAY_AGE: Duration = Duration::from_secs(3600);

/// An entry is named `PREFIX`, a hash and `SUFFIX`. While it is written, its name goes on with a dot
/// and `RANDOM_CHARACTERS`.
const PREFIX: &str = "reducible-";
const SUFFIX: &str = ".kernel";
const HASH_DIGITS: usize = 32;
const RANDOM_CHARACTERS: usize = 8;

/// The code for `key`: from the disk, or else from `compile`.
pub fn cached(
    key: &Key,
    compile: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    static FOLDER: LazyLock<Option<Folder>> =
        LazyLock::new(|| Folder::chosen(std::env::var_os("REDUCIBLE_CACHE")));
    match &*FOLDER {
        Some(folder) => folder.get(key, compile),
        None => compile(),
    }
}

/// All that a kernel's code depends on.
pub struct Key(Xxh3Default);

impl Key {
    /// The architecture is one of the options.
    pub fn new(compiler: &str, options: &[CString], source: &str) -> Self {
        let options = options.iter().map(|option| option.as_bytes());
        let mut hash = Xxh3Default::new();
        for part in [compiler.as_bytes(), source.as_bytes()].into_iter().chain(options) {
            hash.update(&(part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Self(hash)
    }

    fn file_name(&self) -> String {
        format!("{PREFIX}{:0HASH_DIGITS$x}{SUFFIX}", self.0.digest128())
    }

    fn checksum(&self, code: &[u8]) -> [u8; 16] {
        let mut hash = self.0.clone();
        hash.update(&(code.len() as u64).to_le_bytes());
        hash.update(code);
        hash.digest128().to_le_bytes()
    }
}

struct Folder {
    path: PathBuf,
    most_bytes: u64,
}

impl Folder {
    /// The one for this value of `REDUCIBLE_CACHE`.
    fn chosen(variable: Option<OsString>) -> Option<Self> {
        let path = match variable.filter(|value| !value.is_empty()) {
            Some(value) if value == "off" => None,
            Some(value) => std::path::absolute(value).ok(),
            None => dirs::cache_dir().map(|caches| caches.join("reducible")),
        };
        if path.is_none() {
            log::debug!("kernels are not kept on disk");
        }
        Some(Self { path: path?, most_bytes: MOST_BYTES })
    }

    fn get(
        &self,
        key: &Key,
        compile: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let (folder, path) = (self.path.display(), self.path.join(key.file_name()));
        if let Err(error) = self.prepare() {
            log::warn!("kernels are not kept in {folder}: {error}");
            return compile();
        }
        match self.read(&path, key) {
            Ok(code) => {
                log::debug!("found a kernel in {}", path.display());
                return Ok(code);
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => log::warn!("compiling {} again: {error}", path.display()),
        }
        let code = compile()?;
        // Room is made even after a failure, which may be that of a full disk.
        if let Err(error) = self.write(&path, key, &code).and(self.evict()) {
            log::warn!("keeping a kernel in {folder}: {error}");
        }
        Ok(code)
    }

    /// Makes the folder if it is missing, and checks that no one else can put code there.
    fn prepare(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.path)?;
        check_private(&fs::metadata(&self.path)?)
    }

    fn read(&self, path: &Path, key: &Key) -> io::Result<Vec<u8>> {
        // Opening a pipe would wait for ever.
        if !fs::symlink_metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let (file, mut entry) = (File::open(path)?, Vec::new());
        check_private(&file.metadata()?)?;
        file.take(self.most_bytes).read_to_end(&mut entry)?;
        let (_, code) = (entry.split_first_chunk())
            .filter(|(checksum, code)| **checksum == key.checksum(code))
            .ok_or_else(|| io::Error::other("it is damaged"))?;
        if let Err(error) = mark_used(path, SystemTime::now()) {
            log::debug!("marking {} as used: {error}", path.display());
        }
        Ok(code.to_vec())
    }

    /// A reader sees all of the entry or none. What a crash leaves of it fails the checksum.
    fn write(&self, path: &Path, key: &Key, code: &[u8]) -> io::Result<()> {
        // Only its owner can read or write such a file.
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{}.", key.file_name()))
            .rand_bytes(RANDOM_CHARACTERS)
            .tempfile_in(&self.path)?;
        file.write_all(&[&key.checksum(code), code].concat())?;
        file.persist(path)?;
        Ok(())
    }

    /// Removes stray temporary files, and the least recently used files beyond the bound.
    fn evict(&self) -> io::Result<()> {
        // Other processes remove files meanwhile.
        let files = fs::read_dir(&self.path)?.filter_map(|file| {
            let file = file.ok()?;
            let role = Role::of(file.file_name().to_str()?)?;
            let metadata = file.metadata().ok().filter(Metadata::is_file)?;
            Some((metadata.modified().ok()?, metadata.len(), role, file.path()))
        });
        let mut files: Vec<_> = files.collect();
        files.sort_unstable_by_key(|&(used, ..)| std::cmp::Reverse(used));
        let mut total = 0_u64;
        for (used, bytes, role, path) in files {
            let is_stray =
                role == Role::Temporary && used.elapsed().is_ok_and(|age| age > STRAY_AGE);
            // A file that could never fit takes no others with it.
            let is_useless = is_stray || bytes > self.most_bytes;
            total += if is_useless { 0 } else { bytes };
            if (is_useless || total > self.most_bytes)
                && let Err(error) = fs::remove_file(&path)
            {
                log::debug!("removing {}: {error}", path.display());
            }
        }
        Ok(())
    }
}

/// What a file of ours is.
#[derive(PartialEq)]
enum Role {
    Entry,
    Temporary,
}

impl Role {
    /// `None` for any name that this module does not give.
    fn of(name: &str) -> Option<Self> {
        let (hash, rest) = name.strip_prefix(PREFIX)?.split_at_checked(HASH_DIGITS)?;
        let is_random = |text: &str| {
            text.len() == RANDOM_CHARACTERS && text.bytes().all(|c| c.is_ascii_alphanumeric())
        };
        match rest.strip_prefix(SUFFIX)? {
            _ if !hash.bytes().all(|digit| digit.is_ascii_hexdigit()) => None,
            "" => Some(Self::Entry),
            rest => is_random(rest.strip_prefix('.')?).then_some(Self::Temporary),
        }
    }
}

/// An entry's time of modification is that of its last use.
fn mark_used(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(time)
}

#[cfg(unix)]
fn check_private(metadata: &Metadata) -> io::Result<()> {
    // SAFETY: this is POSIX's signature, and the call cannot fail.
    unsafe extern "C" {
        safe fn geteuid() -> u32;
    }
    check_only_writer(metadata, geteuid())
}

/// Elsewhere, a folder has the access list of its parent.
#[cfg(not(unix))]
fn check_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
fn check_only_writer(metadata: &Metadata, user: u32) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    if metadata.uid() != user {
        Err(io::Error::other("it belongs to another user"))
    } else if metadata.mode() & 0o022 != 0 {
        Err(io::Error::other("other users can write to it"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::nvrtc::options;

    /// An entry takes 116 bytes.
    const CODE: [u8; 100] = [7; 100];

    fn folder(most_bytes: u64) -> (TempDir, Folder) {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("caches/reducible");
        (root, Folder { path, most_bytes })
    }

    fn key(source: &str) -> Key {
        Key::new("13.0.88", &options(90), source)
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
        let (_root, folder) = folder(MOST_BYTES);
        let keys = [
            key("a"),
            key("b"),
            Key::new("13.0.48", &options(90), "a"),
            Key::new("13.0.88", &options(75), "a"),
            Key::new("13.0.88", &options(90)[..2], "a"),
            Key::new("13.0.8", &options(90), "8a"),
        ];
        assert!(keys.iter().all(|key| folder.compiles(key)));
        assert!(keys.iter().all(|key| !folder.compiles(key)));
        assert_eq!(folder.file_count(), keys.len());
    }

    #[test]
    fn a_failure_is_not_kept() {
        let (_root, folder) = folder(MOST_BYTES);
        assert_eq!(folder.get(&key("a"), || Err(Error::Panicked)), Err(Error::Panicked));
        assert_eq!(folder.file_count(), 0);
    }

    #[test]
    fn a_damaged_entry_is_replaced() {
        let (_root, folder) = folder(MOST_BYTES);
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
        let (root, folder) = folder(MOST_BYTES);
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

        let (_root, folder) = folder(MOST_BYTES);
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
        let (_root, folder) = folder(MOST_BYTES);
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
}
