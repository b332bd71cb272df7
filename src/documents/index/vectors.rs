//! What passages mean, as an embedding model puts it.

use rusqlite::{Result, Row};

use super::{Index, NUMBER_BITS, PassageId};

/// A direction, in a byte for each dimension. That is a quarter of the size, and ranks as well.
pub struct Vector(Vec<u8>);

/// How near a passage is to a query.
#[derive(Clone, Copy)]
pub struct Nearness {
    /// The cosine of their angle.
    pub similarity: f64,
    /// The same for an unrelated text, which is near 0 with some models and 0.7 with others.
    pub baseline: f64,
}

impl Nearness {
    /// 0 if the query is no nearer than an unrelated text is, and 1 if it means the same.
    pub fn lead(self) -> f64 {
        (self.similarity - self.baseline) / (1.0 - self.baseline).max(0.01)
    }
}

impl Vector {
    #[expect(clippy::cast_possible_truncation, reason = "scaled to fit")]
    pub fn new(numbers: &[f32]) -> Self {
        let largest = numbers.iter().fold(0.0, |most, n| n.abs().max(most));
        let scaled = |number: &f32| (number / largest * f32::from(i8::MAX)).round() as i8;
        Self(numbers.iter().map(scaled).map(i8::cast_unsigned).collect())
    }
}

impl Index {
    /// Drops the vectors of any other model, since they cannot be compared with this one's.
    pub fn keep_vectors_of(&mut self, model: &str) -> Result<()> {
        if self.has_vectors_of(model)? {
            return Ok(());
        }
        self.write(|connection| {
            connection.execute("UPDATE embedding SET model = ?", [model])?;
            connection.execute_batch("UPDATE vectors SET vector = NULL WHERE vector IS NOT NULL")
        })
    }

    /// Passages that have no vector yet, each with its file's title.
    pub fn without_vectors(&self, most: u32) -> Result<Vec<(PassageId, String)>> {
        let sql = "
            SELECT vectors.id, title || char(10) || text
            FROM vectors
            CROSS JOIN passages ON passages.id = vectors.id
            CROSS JOIN files ON files.id = vectors.id >> ?
            WHERE vector IS NULL LIMIT ?";
        let mut statement = self.0.prepare(sql)?;
        let read = |row: &Row| Ok((PassageId(row.get(0)?), row.get(1)?));
        statement.query_map([NUMBER_BITS, most], read)?.collect()
    }

    pub fn set_vectors(&mut self, model: &str, vectors: &[(PassageId, Vector)]) -> Result<()> {
        // Another process may have changed the model meanwhile.
        let sql = "UPDATE vectors SET vector = ? WHERE id = ? AND ? IN embedding";
        self.write(|connection| {
            for (id, vector) in vectors {
                connection.execute(sql, (&vector.0, id.0, model))?;
            }
            Ok(())
        })
    }

    /// Each passage that has a vector of this model, and how near it is to the query.
    pub fn nearness(
        &self,
        model: &str,
        query: &Vector,
        unrelated: &Vector,
    ) -> Result<Vec<(PassageId, Nearness)>> {
        if !self.has_vectors_of(model)? {
            return Ok(Vec::new());
        }
        let query_length = length(&query.0);
        let unrelated_length = length(&unrelated.0);
        let read = |row: &Row| {
            let passage = row.get_ref(1)?.as_blob()?;
            let length = length(passage);
            let nearness = Nearness {
                similarity: dot(passage, &query.0) / (length * query_length),
                baseline: dot(passage, &unrelated.0) / (length * unrelated_length),
            };
            Ok((PassageId(row.get(0)?), nearness))
        };
        let sql = "SELECT id, vector FROM vectors WHERE length(vector) = length(?)";
        let mut statement = self.0.prepare(sql)?;
        statement.query_map([&query.0], read)?.collect()
    }

    fn has_vectors_of(&self, model: &str) -> Result<bool> {
        let sql = "SELECT ? IN embedding";
        self.0.query_row(sql, [model], |row| row.get(0))
    }
}

fn dot(one: &[u8], other: &[u8]) -> f64 {
    let number = |byte: &u8| i32::from(byte.cast_signed());
    let products = one.iter().zip(other).map(|(a, b)| number(a) * number(b));
    products.fold(0, i32::wrapping_add).into()
}

/// Never zero, so that it can be divided by.
fn length(vector: &[u8]) -> f64 {
    dot(vector, vector).max(1.0).sqrt()
}
