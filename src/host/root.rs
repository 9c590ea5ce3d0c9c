//! The folder that editgate is confined to, and reading from it.
//!
//! Invariant: a path is first resolved by name, to tell the caller where it leads, and then
//! opened through the root's handle, so that a symlink swapped in meanwhile cannot lead out.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, Metadata};

use super::platform::{self, Attributes};
use super::reaper::Reaper;
use crate::engine::{Content, Source, too_large};
use crate::model::{Code, Error, Refusal, Result, limits};

const MOST_SYMLINKS: usize = 40;
/// A file that was written this recently can be written again without a new time stamp.
const FINE_CLOCK_TICK: Duration = Duration::from_millis(20);
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Root {
    dir: Dir,
    path: PathBuf,
    /// Where relative paths start.
    base: PathBuf,
    /// Where to keep its state, if not in the usual places.
    pub state_home: Option<PathBuf>,
    pub(super) reaper: Reaper,
}

/// What is known of a source besides its content.
#[derive(Debug, Default)]
pub struct Facts {
    identity: Option<[i64; 6]>,
    is_fresh: bool,
    pub attributes: Option<Attributes>,
    pub is_read_only: bool,
    pub is_hard_linked: bool,
}

/// A path as it was read.
pub type Loaded = (Source, Facts);

/// The paths of a transaction. The engine sees only the sources.
#[derive(Debug, Default)]
pub struct Files {
    pub sources: Vec<Source>,
    pub facts: Vec<Facts>,
}

impl Files {
    /// Adds a path, and gives its index.
    pub fn push(&mut self, (source, facts): Loaded) -> usize {
        self.sources.push(source);
        self.facts.push(facts);
        self.sources.len() - 1
    }

    /// Adds a file that is gone, so that a change can take its `attributes`. Gives its index.
    pub fn remember(&mut self, attributes: Attributes) -> usize {
        let source = Source { path: String::new(), content: Content::Missing, executable: attributes.is_executable() };
        self.push((source, Facts { attributes: Some(attributes), ..Facts::default() }))
    }
}

impl Root {
    /// The root at `path`, where relative paths start too.
    pub fn open(path: &Path) -> Result<Self> {
        let path = fs::canonicalize(path).map_err(Error::io("open the root", path.display()))?;
        Self::new(path.clone(), path)
    }

    /// The git work tree that holds `folder`, or else `folder`. Relative paths start at `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let base = fs::canonicalize(folder).map_err(Error::io("open the folder", folder.display()))?;
        let top = base.ancestors().find(|folder| is_repository(folder)).unwrap_or(&base);
        Self::new(top.to_owned(), base)
    }

    fn new(path: PathBuf, base: PathBuf) -> Result<Self> {
        let dir = Dir::open_ambient_dir(&path, cap_std::ambient_authority())
            .map_err(Error::io("open the root", path.display()))?;
        let state_home = std::env::var_os("EDITGATE_STATE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
        Ok(Self { dir, path, base, state_home, reaper: Reaper::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    pub(super) fn dir(&self) -> &Dir {
        &self.dir
    }

    /// The path from the root that `path` leads to. A symlink at its end is followed if `follow`.
    pub fn locate(&self, path: impl AsRef<Path>, follow: bool) -> Result<String, Refusal> {
        self.trace(path.as_ref(), follow, |_, _| {})
    }

    /// Like [`locate`](Self::locate), and tells `on_symlink` of each symlink under the root that is
    /// followed, and of what is left of the path after it.
    pub fn trace(
        &self,
        path: &Path,
        follow: bool,
        mut on_symlink: impl FnMut(&Path, &Path),
    ) -> Result<String, Refusal> {
        let (mut at, mut rest) = (self.base.clone(), path.to_owned());
        let mut symlinks = 0;
        'path: loop {
            let mut components = rest.components();
            while let Some(component) = components.next() {
                match component {
                    Component::CurDir => {}
                    Component::ParentDir => drop(at.pop()),
                    component => at.push(component),
                }
                let is_last = components.as_path().as_os_str().is_empty();
                if (follow || !is_last)
                    && !self.base.starts_with(&at)
                    && let Ok(target) = fs::read_link(&at)
                {
                    symlinks += 1;
                    if symlinks > MOST_SYMLINKS {
                        return Err(Refusal::new(Code::NotAFile, "its symlinks go round in a loop"));
                    }
                    if let Ok(symlink) = at.strip_prefix(&self.path) {
                        on_symlink(symlink, components.as_path());
                    }
                    at.pop();
                    rest = target.join(components.as_path());
                    continue 'path;
                }
            }
            break;
        }
        let outside = || {
            Refusal::new(
                Code::OutsideRoot,
                format!("it leads out of the root, {}; only files under it can be used", self.path.display()),
            )
        };
        let names = at.strip_prefix(&self.path).map_err(|_| outside())?.iter().map(|name| name.to_str());
        let names: Option<Vec<_>> = names.collect();
        Ok(names
            .ok_or_else(|| Refusal::new(Code::Encoding, "it leads to a name that is not UTF-8; rename that file"))?
            .join("/"))
    }

    /// Whether there is anything at `path`, from the root.
    pub fn exists(&self, path: &str) -> bool {
        self.dir.symlink_metadata(path).is_ok()
    }

    /// The bytes of the file that `path`, from the root, leads to.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        self.read_as_typed(self.path.join(path))
    }

    /// The same for a `path` as a request names it.
    pub fn read_as_typed(&self, path: impl AsRef<Path>) -> Result<Vec<u8>, String> {
        let path = self.locate(path, true).map_err(|refusal| refusal.message)?;
        match self.load(&path).map_err(|error| error.to_string())?.map_err(|refusal| refusal.message)?.0.content {
            Content::File(bytes) => Ok(bytes),
            _ => Err("there is no such file".into()),
        }
    }

    /// Whether `path`, which `locate` once gave, still leads to itself.
    pub(super) fn is_direct(&self, path: &str) -> bool {
        self.locate(self.path.join(path), false).is_ok_and(|real| real == path)
    }

    /// What is at `path`, which the journal gave.
    pub fn reload(&self, path: &str) -> Result<Result<Loaded, Refusal>> {
        if !self.is_direct(path) {
            return Ok(Err(Refusal::new(Code::Stale, "one of its folders has become a symlink; put the folder back")));
        }
        self.load(path)
    }

    /// What is at `path`, which `locate` gave.
    pub fn load(&self, path: &str) -> Result<Result<Loaded, Refusal>> {
        let not_a_file = |message: &str| Ok(Err(Refusal::new(Code::NotAFile, message)));
        let loaded = |content, facts: Facts| {
            let executable = facts.attributes.as_ref().is_some_and(Attributes::is_executable);
            Ok(Ok((Source { path: path.into(), content, executable }, facts)))
        };
        let failed = || Error::io("read", path);
        let metadata = match self.dir.symlink_metadata(if path.is_empty() { "." } else { path }) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return loaded(Content::Missing, Facts::default());
            }
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                return not_a_file(
                    "one of its folders is a file; check the path, or remove that file in a batch of its own",
                );
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
                return not_a_file("the name is too long for this disk");
            }
            metadata => metadata.map_err(failed())?,
        };
        // The stamp is from before the read, so a write during the read shows as a change.
        let mut facts = Facts { identity: Some(platform::identity(&metadata)), ..Facts::default() };
        if metadata.is_symlink() {
            let target = self.dir.read_link_contents(path).map_err(failed())?;
            return loaded(Content::Link(target.into_os_string().into_encoded_bytes()), facts);
        }
        if !metadata.is_file() {
            return not_a_file(if metadata.is_dir() {
                "it is a folder; name a file in it"
            } else {
                "it is a pipe, a socket or a device"
            });
        }
        if metadata.len() > limits::FILE_BYTES as u64 {
            return Ok(Err(too_large()));
        }
        facts.is_fresh = is_fresh(&metadata);
        let file = platform::open_to_read(&self.dir, path.as_ref()).map_err(failed())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        (&file).take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed())?;
        facts.attributes = Some(platform::attributes(&file, &metadata));
        facts.is_read_only = platform::is_read_only(&self.dir, path, &metadata);
        facts.is_hard_linked = platform::link_count(&metadata) > 1;
        loaded(Content::File(bytes), facts)
    }

    /// Whether the path still has the stamp that it was read with.
    pub(super) fn has_same_stamp(&self, source: &Source, facts: &Facts) -> bool {
        self.dir.symlink_metadata(&source.path).ok().as_ref().map(platform::identity) == facts.identity
    }

    /// Whether the path is as it was read. Where the stamp cannot tell, the bytes do.
    pub(super) fn is_unchanged(&self, source: &Source, facts: &Facts) -> bool {
        let has_same_bytes = || {
            let mut file = platform::open_to_read(&self.dir, source.path.as_ref()).ok()?;
            let mut buffer = [0; 1 << 15];
            let mut is_same =
                |chunk: &[u8]| file.read_exact(&mut buffer[..chunk.len()]).is_ok() && buffer[..chunk.len()] == *chunk;
            source.content.bytes().chunks(1 << 15).all(&mut is_same).then_some(())
        };
        self.has_same_stamp(source, facts) && (!facts.is_fresh || has_same_bytes().is_some())
    }
}

/// Whether `folder` is the top of a git work tree.
pub(super) fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

fn is_fresh(metadata: &Metadata) -> bool {
    let Ok(modified) = metadata.modified().map(cap_std::time::SystemTime::into_std) else {
        return true;
    };
    let has_fractions = modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() != 0);
    modified.elapsed().map_or(true, |age| age < if has_fractions { FINE_CLOCK_TICK } else { COARSE_CLOCK_TICK })
}
