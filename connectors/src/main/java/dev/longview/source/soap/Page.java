package dev.longview.source.soap;

import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import java.util.List;

/**
 * The rows of one response.
 *
 * @param rows owned by the receiver; only sent events have a ListID and a SubscriberID
 * @param rejections the results that could not be parsed as rows
 */
public record Page(List<Row> rows, List<Rejection> rejections) {}
