//! The append-only file of a root's transactions.
//!
//! ```text
//! editgate journal 1
//! T <size of the JSON> <size of the removed bytes> <XXH3 of both>
//! <JSON><removed bytes>
//! =<ending> <offset of this line> <transactions committed in this file>
//! ```
//!
//! Invariant: a record is synced before any of its files is renamed, and only the last record can
//! lack its closing line. That line has a fixed size, so an edit reads nothing else, however long
//! the journal is.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use xxhash_rust::xxh3::Xxh3Default;

use super::record::Record;
use super::{fault, platform};

const HEADER: &str = "editgate journal 1\n";
const CURRENT: &str = "journal";
const PREVIOUS: &str = "journal.old";
const CLOSING_BYTES: u64 = 45;
/// When the current file has this many transactions or bytes, it replaces the previous one.
const FULL_TRANSACTIONS: u64 = 200;
const FULL_BYTES: u64 = 512 << 20;

/// What became of a transaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Committed,
    RolledBack,
    /// Its process died, and a later one rolled it back.
    Interrupted,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Self::Committed => "committed",
            Self::RolledBack => "rolled_back",
            Self::Interrupted => "interrupted",
        }
    }
}

/// A record as it was found.
pub struct Entry {
    pub record: Record,
    /// Nothing while it is open.
    pub ending: Option<Ending>,
    path: PathBuf,
    start: u64,
}

/// The current file, for a holder of the lock.
pub struct Journal {
    folder: PathBuf,
    file: File,
    size: u64,
    committed: u64,
    record_start: u64,
}

pub fn open_for_writing(folder: &Path) -> io::Result<File> {
    platform::private_file().read(true).write(true).create(true).truncate(false).open(folder.join(CURRENT))
}

impl Journal {
    /// Opens the journal and drops a torn tail. Also gives the transaction that is still open.
    pub fn open(folder: &Path) -> io::Result<(Self, Option<Entry>)> {
        let mut file = open_for_writing(folder)?;
        let size = if has_header(&mut file)? { file.metadata()?.len() } else { 0 };
        let mut journal = Self { folder: folder.into(), file, size, committed: 0, record_start: size };
        if size == 0 {
            journal.file.set_len(0)?;
            return Ok((journal, None));
        }
        if let Some(offset) = size.checked_sub(CLOSING_BYTES) {
            journal.file.seek(SeekFrom::Start(offset))?;
            if let Some((_, committed)) = read_closing(&mut journal.file, offset) {
                return Ok((Self { committed, ..journal }, None));
            }
        }
        let (mut entries, whole) = scan(&folder.join(CURRENT))?;
        journal.committed = entries.iter().filter(|entry| entry.ending == Some(Ending::Committed)).count() as u64;
        journal.size = whole;
        journal.file.set_len(whole)?;
        Ok((journal, entries.pop_if(|last| last.ending.is_none())))
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Appends an open record. It is not yet synced.
    pub fn begin(&mut self, record: &Record, removed: &[u8]) -> io::Result<()> {
        if self.committed >= FULL_TRANSACTIONS || self.size >= FULL_BYTES {
            fault::step()?;
            fs::rename(self.folder.join(CURRENT), self.folder.join(PREVIOUS))?;
            (self.file, self.size, self.committed) = (open_for_writing(&self.folder)?, 0, 0);
        }
        if self.size == 0 {
            self.append(&[HEADER.as_bytes()])?;
            let home = Dir::open_ambient_dir(self.folder.join(".."), cap_std::ambient_authority())?;
            platform::sync_folder(&home, &self.folder.file_name().unwrap_or_default().to_string_lossy())?;
            platform::sync_folder(&home, ".")?;
        }
        let json = serde_json::to_vec(record)?;
        let opening = format!("T {} {} {:016x}\n", json.len(), removed.len(), checksum(&json, removed));
        self.record_start = self.size;
        self.append(&[opening.as_bytes(), &json, removed, b"\n"])
    }

    /// Sets the open record on its way to the disk.
    pub fn start_sync(&self) {
        platform::start_sync(&self.file, self.record_start);
    }

    /// Closes the open record. This is not synced: without it, the files show what happened.
    pub fn close(&mut self, ending: Ending) -> io::Result<()> {
        let committed = self.committed + u64::from(ending == Ending::Committed);
        self.append(&[format!("={:<11} {:020} {committed:010}\n", ending.name(), self.size).as_bytes()])?;
        self.committed = committed;
        Ok(())
    }

    fn append(&mut self, pieces: &[&[u8]]) -> io::Result<()> {
        fault::step()?;
        self.file.seek(SeekFrom::Start(self.size))?;
        let mut writer = io::BufWriter::new(&self.file);
        let written = pieces.iter().try_for_each(|piece| writer.write_all(piece)).and_then(|()| writer.flush());
        drop(writer);
        match written {
            Ok(()) => self.size += pieces.iter().map(|piece| piece.len() as u64).sum::<u64>(),
            Err(_) => drop(self.file.set_len(self.size)),
        }
        written
    }
}

/// Every transaction that is kept, oldest first.
pub fn entries(folder: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = scan(&folder.join(PREVIOUS))?.0;
    entries.extend(scan(&folder.join(CURRENT))?.0);
    Ok(entries)
}

impl Entry {
    /// The bytes that the transaction removed.
    pub fn removed(&self) -> io::Result<Vec<u8>> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "its record is damaged");
        let mut reader = BufReader::new(File::open(&self.path)?);
        reader.seek(SeekFrom::Start(self.start))?;
        let (json, size, sum) = read_opening(&mut reader).ok_or_else(damaged)?;
        let mut removed = Vec::new();
        reader.take(size).read_to_end(&mut removed)?;
        if checksum(&json, &removed) == sum { Ok(removed) } else { Err(damaged()) }
    }
}

fn checksum(json: &[u8], removed: &[u8]) -> u64 {
    let mut hasher = Xxh3Default::new();
    hasher.update(json);
    hasher.update(removed);
    hasher.digest()
}

/// False for a file that is new, or was cut short while it was.
fn has_header(file: &mut impl Read) -> io::Result<bool> {
    let mut start = Vec::with_capacity(HEADER.len() + 1);
    file.take(HEADER.len() as u64).read_to_end(&mut start)?;
    if start.len() == HEADER.len() && start != HEADER.as_bytes() && start.starts_with(b"editgate journal ") {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "a later version of editgate wrote it; upgrade editgate",
        ));
    }
    Ok(start == HEADER.as_bytes())
}

/// The whole records of a file, and where they end.
fn scan(path: &Path) -> io::Result<(Vec<Entry>, u64)> {
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((Vec::new(), 0)),
        file => BufReader::new(file?),
    };
    if !has_header(&mut reader)? {
        return Ok((Vec::new(), 0));
    }
    let size = reader.get_ref().metadata()?.len();
    let (mut entries, mut whole) = (Vec::new(), HEADER.len() as u64);
    while let Some((json, removed, _)) = read_opening(&mut reader) {
        let end = reader.stream_position()?.saturating_add(removed).saturating_add(1);
        let Some(record) = serde_json::from_slice(&json).ok().filter(|_| end <= size) else {
            break;
        };
        reader.seek_relative(removed as i64 + 1)?;
        let ending = read_closing(&mut reader, end).map(|(ending, _)| ending);
        let entry = Entry { record, ending, path: path.into(), start: whole };
        if ending.is_none() {
            if entry.removed().is_ok() {
                entries.push(entry);
                whole = end;
            }
            break;
        }
        entries.push(entry);
        whole = end + CLOSING_BYTES;
    }
    Ok((entries, whole))
}

/// A record's JSON, the size of its removed bytes, which come next, and its checksum.
fn read_opening(reader: &mut impl BufRead) -> Option<(Vec<u8>, u64, u64)> {
    let mut line = String::new();
    reader.take(80).read_line(&mut line).ok()?;
    let ["T", json_size, removed_size, sum] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut json = Vec::new();
    reader.take(json_size.parse().ok()?).read_to_end(&mut json).ok()?;
    Some((json, removed_size.parse().ok()?, u64::from_str_radix(sum, 16).ok()?))
}

/// A closing line names its own offset, so removed bytes that look like one are not taken for it.
fn read_closing(reader: &mut impl Read, offset: u64) -> Option<(Ending, u64)> {
    let mut line = [0; CLOSING_BYTES as usize];
    reader.read_exact(&mut line).ok()?;
    let line = str::from_utf8(&line).ok()?.strip_prefix('=')?.strip_suffix('\n')?;
    let [name, at, committed] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let ending = [Ending::Committed, Ending::RolledBack, Ending::Interrupted]
        .into_iter()
        .find(|ending| ending.name() == name)?;
    Some((ending, committed.parse().ok().filter(|_| at.parse() == Ok(offset))?))
}
