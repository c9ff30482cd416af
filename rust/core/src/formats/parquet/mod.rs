//! Joins two Parquet files side by side: the pages of one, those of the other, and a new footer.

mod thrift;

use std::collections::BTreeMap;

use thrift::Struct;

use crate::{Error, Result};

const MAGIC: &[u8] = b"PAR1";
// The numbers of fields in parquet.thrift. FileMetaData:
const SCHEMA: i64 = 2;
const ROW_GROUPS: i64 = 4;
const METADATA: i64 = 5;
const COLUMN_ORDERS: i64 = 7;
// SchemaElement:
const N_CHILDREN: i64 = 5;
// KeyValue:
const KEY: i64 = 1;
const VALUE: i64 = 2;
// RowGroup:
const CHUNKS: i64 = 1;
const GROUP_SIZE: i64 = 2;
const SORTED_BY: i64 = 4;
const GROUP_STORED_SIZE: i64 = 6;
// ColumnChunk, and its ColumnMetaData:
const DETAILS: i64 = 3;
const SIZE: i64 = 6;
const STORED_SIZE: i64 = 7;
const FIRST_PAGE: i64 = 9;
const DICTIONARY_PAGE: i64 = 11;

/// New values for entries of a footer's metadata. `None` removes one.
pub type Metadata = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// What a footer says of one column. A nested one is a tree, and each leaf has its chunks.
struct Column {
    tree: Vec<Struct>,
    orders: Vec<Struct>,
    /// For each row group.
    chunks: Vec<Vec<Struct>>,
}

/// A file, with what concerns single columns taken out of its footer.
struct File<'a> {
    pages: &'a [u8],
    footer: Struct,
    root: Struct,
    groups: Vec<Struct>,
    columns: Vec<Column>,
}

/// The file `old` with the columns of `new`, whose row groups must be as long.
///
/// `order` lists the result's columns, counting through those of `old` and then those of `new`.
/// The pages of a column that it leaves out are erased.
pub fn joined(old: &[u8], new: &[u8], order: &[usize], metadata: &Metadata) -> Result<Vec<u8>> {
    let files = File::read(old).zip(File::read(new));
    let copy = files.and_then(|(old, new)| old.joined(new, order, metadata));
    copy.ok_or_else(|| Error::Format("The Parquet file's footer cannot be added to.".into()))
}

impl<'a> File<'a> {
    fn read(content: &'a [u8]) -> Option<Self> {
        let (rest, length) = content.strip_suffix(MAGIC)?.split_last_chunk()?;
        let start = rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?;
        let mut footer = Struct::read(&rest[start..])?;
        let mut nodes = footer.take_list(SCHEMA).into_iter();
        let mut orders = footer.take_list(COLUMN_ORDERS).into_iter();
        let mut groups = footer.take_list(ROW_GROUPS);
        let mut chunks: Vec<_> =
            groups.iter_mut().map(|g| g.take_list(CHUNKS).into_iter()).collect();
        let (root, mut columns) = (nodes.next()?, Vec::new());
        while nodes.len() > 0 {
            let (mut tree, mut n_awaited, mut n_leaves) = (Vec::new(), 1_i64, 0);
            while n_awaited > 0 {
                let node = nodes.next()?;
                let n_children = node.integer(N_CHILDREN).unwrap_or(0);
                n_awaited = (n_awaited - 1).checked_add(n_children)?;
                n_leaves += usize::from(n_children == 0);
                tree.push(node);
            }
            columns.push(Column {
                tree,
                orders: orders.by_ref().take(n_leaves).collect(),
                chunks: chunks.iter_mut().map(|group| group.take(n_leaves).collect()).collect(),
            });
        }
        Some(Self { pages: &rest[..start], footer, root, groups, columns })
    }

    fn joined(mut self, mut new: File, order: &[usize], metadata: &Metadata) -> Option<Vec<u8>> {
        let mut copy = self.pages.to_vec();
        let mut spans = Vec::new();
        for (_, column) in self.columns.iter_mut().enumerate().filter(|c| !order.contains(&c.0)) {
            for chunk in column.chunks.iter_mut().flatten() {
                spans.push(span_of(chunk.inner(DETAILS)?)?);
            }
            self.groups.iter_mut().for_each(|group| group.remove(SORTED_BY));
        }
        erase(&mut copy, spans)?;
        let shift = copy.len() as i64 - MAGIC.len() as i64;
        for chunk in new.columns.iter_mut().flat_map(|column| column.chunks.iter_mut().flatten()) {
            let details = chunk.inner(DETAILS)?;
            for page in [FIRST_PAGE, DICTIONARY_PAGE] {
                if let Some(start @ 1..) = details.integer(page) {
                    details.set_integer(page, start.checked_add(shift)?);
                }
            }
        }
        copy.extend_from_slice(new.pages.strip_prefix(MAGIC)?);
        let has_orders = self.columns.iter().all(|column| !column.orders.is_empty());
        if !has_orders {
            self.footer.remove(COLUMN_ORDERS);
        }
        let mut all: Vec<_> = self.columns.drain(..).chain(new.columns).map(Some).collect();
        self.columns = order.iter().map(|&at| all.get_mut(at)?.take()).collect::<Option<_>>()?;
        let start = copy.len();
        self.into_footer(metadata)?.write(&mut copy);
        copy.extend(u32::try_from(copy.len() - start).ok()?.to_le_bytes());
        copy.extend(MAGIC);
        Some(copy)
    }

    fn into_footer(self, metadata: &Metadata) -> Option<Struct> {
        let Self { mut footer, mut root, mut groups, mut columns, .. } = self;
        for (at, group) in groups.iter_mut().enumerate() {
            let mut chunks = Vec::new();
            for column in &mut columns {
                chunks.append(column.chunks.get_mut(at)?);
            }
            for (total, size) in [(GROUP_SIZE, SIZE), (GROUP_STORED_SIZE, STORED_SIZE)] {
                let add =
                    |sum: i64, c: &mut Struct| sum.checked_add(c.inner(DETAILS)?.integer(size)?);
                group.set_integer(total, chunks.iter_mut().try_fold(0, add)?);
            }
            group.set_list(CHUNKS, chunks);
        }
        root.set_integer(N_CHILDREN, columns.len() as i64);
        let nodes = columns.iter().flat_map(|column| column.tree.clone());
        footer.set_list(SCHEMA, [root].into_iter().chain(nodes));
        footer.set_list(COLUMN_ORDERS, columns.into_iter().flat_map(|column| column.orders));
        footer.set_list(ROW_GROUPS, groups);
        let entries = footer.take_list(METADATA).into_iter().filter_map(|mut entry| {
            if let Some(value) = entry.binary(KEY).and_then(|key| metadata.get(key)) {
                entry.set_binary(VALUE, value.as_ref()?);
            }
            Some(entry)
        });
        footer.set_list(METADATA, entries);
        Some(footer)
    }
}

/// Where a chunk's pages start and end.
fn span_of(details: &Struct) -> Option<(usize, usize)> {
    let dictionary = details.integer(DICTIONARY_PAGE).filter(|&start| start > 0);
    let start = usize::try_from(dictionary.or(details.integer(FIRST_PAGE))?).ok()?;
    Some((start, start.checked_add(details.integer(STORED_SIZE)?.try_into().ok()?)?))
}

/// Other chunks are found by their offsets, so only those at the end can be cut out.
fn erase(pages: &mut Vec<u8>, mut spans: Vec<(usize, usize)>) -> Option<()> {
    spans.sort_unstable();
    // The chunks of an empty row group start at 0.
    for (start, end) in spans.into_iter().rev().filter(|span| span.0 > 0) {
        if end == pages.len() {
            pages.truncate(start);
        } else {
            pages.get_mut(start..end)?.fill(0);
        }
    }
    Some(())
}
