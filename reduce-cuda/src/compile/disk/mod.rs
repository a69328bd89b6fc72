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

/// The most bytes that all entries take together.
const MAX_BYTES: u64 = 128 << 20;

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
    /// Hashes the three parts. The architecture is one of the options.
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
    max_bytes: u64,
}

impl Folder {
    /// The folder for this value of `REDUCIBLE_CACHE`.
    fn chosen(variable: Option<OsString>) -> Option<Self> {
        let path = match variable.filter(|value| !value.is_empty()) {
            Some(value) if value == "off" => None,
            Some(value) => std::path::absolute(value).ok(),
            None => dirs::cache_dir().map(|caches| caches.join("reducible")),
        };
        if path.is_none() {
            log::debug!("kernels are not kept on disk");
        }
        Some(Self { path: path?, max_bytes: MAX_BYTES })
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
        file.take(self.max_bytes).read_to_end(&mut entry)?;
        let (_, code) = (entry.split_first_chunk())
            .filter(|(checksum, code)| **checksum == key.checksum(code))
            .ok_or_else(|| io::Error::other("it is damaged"))?;
        if let Err(error) = mark_used(path, SystemTime::now()) {
            log::debug!("marking {} as used: {error}", path.display());
        }
        Ok(code.to_vec())
    }

    /// Writes an entry, of which a reader sees all or nothing. What a crash leaves of it fails the checksum.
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
            let is_useless = is_stray || bytes > self.max_bytes;
            total += if is_useless { 0 } else { bytes };
            if (is_useless || total > self.max_bytes)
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
    /// Returns `None` for any name that this module does not give.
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

/// Sets an entry's time of modification, which stands for its last use.
fn mark_used(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(time)
}

#[cfg(unix)]
fn check_private(metadata: &Metadata) -> io::Result<()> {
    check_only_writer(metadata, rustix::process::geteuid().as_raw())
}

/// Checks nothing, because on other systems a folder has the access list of its parent.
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
mod tests;
