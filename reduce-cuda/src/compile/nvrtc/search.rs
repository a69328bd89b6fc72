//! Where the toolkit, conda and pip put NVRTC.

use std::env::split_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The conventions of an operating system.
#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Linux,
    Windows,
}

/// Gives the value of an environment variable.
type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The folders of the wheels within `site-packages`. CUDA 13 has `cu13`, and CUDA 12 has `cuda_nvrtc`.
const WHEELS: [&str; 3] = ["nvidia/cu*/lib", "nvidia/cu*/bin/x86_64", "nvidia/cu*/bin"];

impl System {
    pub const HOST: Self = if cfg!(windows) { Self::Windows } else { Self::Linux };

    fn library(self, major: i32) -> String {
        match self {
            Self::Linux => format!("libnvrtc.so.{major}"),
            Self::Windows => format!("nvrtc64_{major}0_0.dll"),
        }
    }

    /// The file name of NVRTC's second half, which lies beside the first.
    pub fn builtins(self, major: i32, minor: i32) -> String {
        match self {
            Self::Linux => format!("libnvrtc-builtins.so.{major}.{minor}"),
            Self::Windows => format!("nvrtc-builtins64_{major}{minor}.dll"),
        }
    }

    /// The files to try for the NVRTC of CUDA `major`, each once. The first is a bare name for the loader to
    /// look up, and no folder is searched until the next is asked for.
    pub fn candidates(self, major: i32, variables: Variables) -> impl Iterator<Item = PathBuf> {
        let (file, mut seen) = (self.library(major), Vec::new());
        let bare = PathBuf::from(&file);
        let folders = std::iter::once_with(move || self.folders(variables)).flatten();
        // Windows' loader wants its own separators.
        let files = folders
            .map(move |folder| folder.join(&file).components().collect::<PathBuf>())
            .filter(move |path| {
                let new = path.canonicalize().ok().filter(|real| !seen.contains(real));
                new.map(|real| seen.push(real)).is_some()
            });
        std::iter::once(bare).chain(files)
    }

    /// The folders to search. Those that the environment names come before the user's and the system's.
    fn folders(self, variables: Variables) -> Vec<PathBuf> {
        // A relative path would load code from wherever the program happens to be started.
        let named = |names: &[&str]| -> Vec<PathBuf> {
            let values = names.iter().filter_map(|name| variables(name));
            let paths = values.flat_map(|value| split_paths(&value).collect::<Vec<_>>());
            paths.filter(|path| path.is_absolute()).collect()
        };
        let mut prefixes = named(&["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"]);
        let (libraries, packages): (&[_], &[_]) = match self {
            Self::Linux => {
                prefixes.extend(matching(&named(&["HOME"]), &[".local"]));
                // A toolkit or a Python on the path has its programs in `bin`.
                let bins = named(&["PATH"]);
                prefixes.extend(bins.iter().filter_map(|bin| bin.parent()).map(PathBuf::from));
                prefixes.extend(matching(
                    &["/".into()],
                    &["usr/local/cuda", "usr/local/cuda-*", "opt/cuda"],
                ));
                (&["lib64", "lib"], &["lib*/python3*/*-packages"])
            }
            Self::Windows => {
                prefixes.extend(matching(&named(&["APPDATA"]), &["Python/Python3*"]));
                prefixes.extend(named(&["PATH"]));
                prefixes.extend(matching(&named(&["LOCALAPPDATA"]), &["Programs/Python/Python3*"]));
                let toolkits = ["NVIDIA GPU Computing Toolkit/CUDA/v*"];
                prefixes.extend(matching(&named(&["ProgramFiles"]), &toolkits));
                // The loader finds NVRTC on the path as well, but then only the first.
                (
                    &["bin/x64", "bin", "Library/bin/x64", "Library/bin", "."],
                    &["Lib/site-packages", "site-packages"],
                )
            }
        };
        let mut folders = matching(&named(&["PYTHONPATH"]), &WHEELS);
        for prefix in prefixes.chunks(1) {
            folders.extend(matching(prefix, libraries));
            folders.extend(matching(&matching(prefix, packages), &WHEELS));
        }
        folders
    }
}

/// The paths under each of `roots` that match each of `patterns`. Among matches, later names come first.
fn matching(roots: &[PathBuf], patterns: &[&str]) -> Vec<PathBuf> {
    let under = |root: &Path, pattern: &str| {
        let pattern = Path::new(&glob::Pattern::escape(root.to_str()?)).join(pattern);
        Some(glob::glob(pattern.to_str()?).ok()?.flatten().collect::<Vec<_>>())
    };
    let pairs = roots.iter().flat_map(|root| patterns.iter().map(move |pattern| (root, *pattern)));
    let matches = pairs.filter_map(|(root, pattern)| match pattern.contains('*') {
        true => under(root, pattern),
        false => Some(vec![root.join(pattern)]),
    });
    matches.flat_map(|paths| paths.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::System::{Linux, Windows};

    #[test]
    fn each_installer_s_layout_is_found() {
        let layouts = [
            (Linux, "CUDA_HOME", "", "lib64/libnvrtc.so.13"),
            (Linux, "CONDA_PREFIX", "", "lib/libnvrtc.so.13"),
            (
                Linux,
                "VIRTUAL_ENV",
                "",
                "lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
            ),
            (
                Linux,
                "HOME",
                "",
                ".local/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
            ),
            (Linux, "PATH", "bin", "lib/python3.11/dist-packages/nvidia/cu13/lib/libnvrtc.so.13"),
            (Linux, "PYTHONPATH", "", "nvidia/cu13/lib/libnvrtc.so.13"),
            (Windows, "CUDA_PATH", "", "bin/nvrtc64_120_0.dll"),
            (Windows, "CUDA_PATH", "", "bin/x64/nvrtc64_130_0.dll"),
            (Windows, "CONDA_PREFIX", "", "Library/bin/nvrtc64_120_0.dll"),
            (
                Windows,
                "VIRTUAL_ENV",
                "",
                "Lib/site-packages/nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll",
            ),
            (
                Windows,
                "APPDATA",
                "",
                "Python/Python312/site-packages/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll",
            ),
            (
                Windows,
                "ProgramFiles",
                "",
                "NVIDIA GPU Computing Toolkit/CUDA/v13.0/bin/x64/nvrtc64_130_0.dll",
            ),
        ];
        for (system, variable, value, file) in layouts {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().join("with [brackets]");
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), "").unwrap();
            let variables = |name: &str| (name == variable).then(|| root.join(value).into());
            let all = [13, 12].into_iter().flat_map(|major| system.candidates(major, &variables));
            let found: Vec<_> = all.filter(|path| path.starts_with(&root)).collect();
            assert_eq!(found, [root.join(file)], "{variable}");
        }
    }

    #[test]
    fn a_relative_folder_is_not_searched() {
        let folders = Linux.folders(&|_| Some("".into()));
        assert!(folders.iter().all(|folder| folder.is_absolute()), "{folders:?}");
    }

    #[test]
    fn the_builtins_have_the_names_of_the_wheels() {
        assert_eq!(Linux.builtins(13, 0), "libnvrtc-builtins.so.13.0");
        assert_eq!(Windows.builtins(12, 9), "nvrtc-builtins64_129.dll");
    }
}
