//! How alike two lines are, at the cost of a few instructions a pair.

/// The set of a line's pairs of adjacent bytes, white space aside.
#[derive(Clone, Copy)]
pub struct Signature([u64; 8]);

impl Signature {
    pub fn of(line: &[u8]) -> Self {
        let mut bits = [0; 8];
        let mut last = 0;
        for &byte in line.iter().filter(|byte| !byte.is_ascii_whitespace()) {
            let bit = (last << 8 | u32::from(byte)).wrapping_mul(0x9E37_79B1) >> 23;
            bits[bit as usize / 64] |= 1 << (bit % 64);
            last = u32::from(byte);
        }
        Self(bits)
    }

    fn size(self) -> f32 {
        self.0.iter().map(|word| word.count_ones()).sum::<u32>() as f32
    }

    fn shared(self, other: Self) -> f32 {
        Self(std::array::from_fn(|i| self.0[i] & other.0[i])).size()
    }

    /// From 0 for nothing in common to 1 for the same text.
    pub fn likeness(self, other: Self) -> f32 {
        2.0 * self.shared(other) / (self.size() + other.size()).max(1.0)
    }

    /// Like `likeness`, for a text that may be only a part of the `whole` line.
    pub fn likeness_within(self, whole: Self) -> f32 {
        f32::midpoint(self.likeness(whole), self.shared(whole) / self.size().max(1.0))
    }
}

/// Pairs rows with columns, both in order, for the highest total `score`. A row that is passed
/// over costs `gap`, and so does a column between two pairs.
pub fn pair_up(rows: usize, columns: usize, gap: f32, score: impl Fn(usize, usize) -> f32) -> Vec<(usize, usize)> {
    let width = columns + 1;
    let mut best = vec![0.0_f32; (rows + 1) * width];
    let moves = |best: &[f32], row: usize, column: usize| {
        let at = row * width + column;
        let column_gap = if row == rows { 0.0 } else { gap };
        [best[at - width - 1] + score(row - 1, column - 1), best[at - width] - gap, best[at - 1] - column_gap]
    };
    for row in 1..=rows {
        best[row * width] = -gap * row as f32;
        for column in 1..=columns {
            best[row * width + column] = moves(&best, row, column).into_iter().fold(f32::MIN, f32::max);
        }
    }
    let mut pairs = Vec::new();
    let (mut row, mut column) = (rows, columns);
    while row > 0 && column > 0 {
        let [_, skip_row, skip_column] = moves(&best, row, column);
        let here = best[row * width + column];
        if skip_column >= here {
            column -= 1;
        } else if skip_row >= here {
            row -= 1;
        } else {
            (row, column) = (row - 1, column - 1);
            pairs.push((row, column));
        }
    }
    pairs.reverse();
    pairs
}
