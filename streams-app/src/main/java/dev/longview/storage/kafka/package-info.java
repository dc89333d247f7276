/** Topic names and setup, client factories, transactional writes and leader election. */
@NullMarked
package dev.longview.storage.kafka;

import org.jspecify.annotations.NullMarked;
