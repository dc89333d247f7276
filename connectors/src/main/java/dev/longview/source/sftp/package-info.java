/** Lists, downloads and decrypts the files of an SFTP server. */
@NullMarked
package dev.longview.source.sftp;

import org.jspecify.annotations.NullMarked;
