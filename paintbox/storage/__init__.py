"""The file format of saved fits, whose outline is in docs/format.md. Nothing here knows any one model.

In the manifest, null, booleans, integers, finite floats, text and lists are plain JSON. Any other value is an
object with a `type`, and these other keys:

    tuple, set, frozenset, dict   `items`; a dict's are pairs
    a single value                `parts`, a list of simpler values. The types are float, complex, bytes, decimal,
                                  fraction, uuid, path, date, time, datetime, timedelta, numpy, and pandas' na,
                                  nat, timestamp, duration, period and interval
    array                         `file`, a member's name
    frame                         `index`, `labels`, and a list of `columns`
    index                         `names`, and either `range`, or `levels` and `codes`, or `values` (a column) and
                                  `frequency`
    stack                         `of`, a record's tag, and `fields`. Each field has all the records' `values` end
                                  to end, their `shapes`, a list of `dtypes`, and `which` of these each has
    a record's tag                `fields`, by name. One that is absent takes its default

A column has a `kind`, and these:

    plain                         `values`
    nullable                      `values`, `missing`
    categorical                   `categories` (an index), `codes`, `ordered`
    zoned                         `values` in UTC, `zone`
    period                        `values` as ordinals, `dtype`
    interval                      `left`, `right`, `closed`
    sparse                        `dense`, `fill`
    objects                       `groups`, one for each Python type, and each cell's `group`
    string, arrow                 as objects, with `storage` and `missing`; or with `dtype`

A group has `numbers`; or `items`, of which a single one stands for all; or the distinct strings as UTF-8 `text`,
with their `lengths` in characters and each cell's `codes`.
"""
