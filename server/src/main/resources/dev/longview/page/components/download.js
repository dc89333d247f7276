import { downloadResult } from '../api.js';
import { h } from '../dom.js';
import { formatCount } from '../format.js';
import { ErrorBanner, useAction } from './async.js';
import { Banner } from './content.js';
import { Button, validateForms } from './forms.js';

/**
 * The footer of a result, with its two CSV downloads. The one for spreadsheets escapes formulas, which changes keys
 * such as -Kx9fQ2, so the exact one is for importing.
 *
 * @param request the arguments of fetchResult
 */
export function DownloadFooter({ note, fileName, request: [path, parameters, body], children }) {
  const download = useAction(async (exact) => {
    if (!validateForms()) return null;
    return downloadResult(
      `${fileName}${exact ? '-exact' : ''}.csv`,
      path,
      { ...parameters, format: 'csv', exact },
      body,
    );
  });
  const renderButton = (exact, label) =>
    h(Button, { onClick: () => download.run(exact), isBusy: download.isRunning }, label);
  return [
    h(
      'div.footer',
      h('p.muted', note),
      children,
      renderButton(false, 'Download for a spreadsheet'),
      renderButton(true, 'Download for importing'),
    ),
    download.error && h(ErrorBanner, { error: download.error }),
    download.value?.escapedCount > 0 &&
      h(
        Banner,
        { variant: 'warning', title: `${formatCount(download.value.escapedCount, 'value')} got a leading apostrophe` },
        h(
          'p',
          'This stops a spreadsheet from running text as a formula, but it changes keys. To import the rows into Marketing Cloud or a database, use “Download for importing”, which is exact.',
        ),
      ),
  ];
}
