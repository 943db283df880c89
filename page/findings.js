/* The list of findings, its filters, and the work orders that it prints as. */
/* global badge, byId, counted, groupBy, html, portTable, portText, table, timeText, trends */
/* exported showFindings */

const FINDINGS_AT_ONCE = 50;
const ROWS_OF_A_SHORT_ORDER = 12;

function placeText({ port, peer, serial }) {
  return portText(port) + (peer ? ` ↔ ${portText(peer)}` : '') + (serial ? `, serial ${serial}` : '');
}

const endsOf = (places) => places.flatMap(({ port, peer }) => (peer ? [port, peer] : [port]));
const portsOf = (places) => endsOf(places).filter((port) => !port.isAbsent);

/* The places of a finding that have all the words which its own text lacks; null if it is no match. */
function search(finding, words) {
  const own = [finding.id, finding.check, finding.message, finding.action, finding.waiver,
    finding.state, finding.note, ...finding.evidence, ...finding.symptoms].join('\n').toLowerCase();
  const textOf = (place) => {
    place.text = place.text ||
      [placeText(place), ...endsOf([place]).map((port) => port.node.guid)].join('\n').toLowerCase();
    return place.text;
  };
  const places = finding.places.filter((place) =>
    words.every((word) => own.includes(word) || textOf(place).includes(word)));
  return places.length || words.every((word) => own.includes(word)) ? places : null;
}

function filterFindings(findings) {
  const words = byId('search').value.toLowerCase().split(/\s+/).filter(Boolean);
  return findings
    .filter((finding) => ['', finding.severity].includes(byId('severity').value) &&
      ['', finding.check].includes(byId('check').value) &&
      (finding.isNew || !byId('only-new').checked))
    .map((finding) => ({ finding, places: words.length ? search(finding, words) : finding.places }))
    .filter(({ places }) => places);
}

function remarks(finding, places) {
  return [
    html('p', {}, html('b', {}, 'Do: '), finding.action),
    finding.waiver && html('p', {}, `Note: ${finding.waiver}`),
    finding.note && html('p', {}, `Note: ${finding.note}`),
    places.length < finding.places.length &&
      html('p', {}, `The search leaves ${places.length} of its ${finding.places.length} places.`),
    finding.isCutShort && html('p', {}, 'Not all its places fit this page; report.json has them.'),
  ];
}

function findingBody(finding, places, map) {
  const ports = portsOf(places);
  return html('div', {},
    remarks(finding, places),
    finding.symptoms.map((symptom) => html('p', {}, `Also: ${symptom}`)),
    finding.moreSymptoms && html('p', {}, `Also: ${finding.moreSymptoms} more`),
    html('p', { class: 'quiet' }, [...finding.evidence, `id: ${finding.id}`].join(' · ')),
    ports.length > 0 && portTable(ports, map.showNode),
    trends(ports));
}

function age(finding) {
  if (finding.state !== 'open') return html('span', { class: 'quiet' }, finding.state.replaceAll('_', ' '));
  if (finding.isNew) return html('span', { class: 'new' }, 'new');
  return html('span', { class: 'quiet' }, finding.since && `since ${timeText(finding.since)}`);
}

function findingRow({ finding, places }, map) {
  const where = places.length > 0 &&
    placeText(places[0]) + (places.length > 1 ? `, and ${(places.length - 1).toLocaleString('en')} more` : '');
  const open = () => {
    if (row.children.length === 1) row.append(findingBody(finding, places, map));
    map.highlight(row.open ? [] : portsOf(places));
  };
  const row = html('details', {},
    html('summary', { click: open },
      badge(finding.severity),
      html('span', { class: 'quiet' }, finding.check),
      html('span', {}, where && html('b', {}, where), finding.message),
      age(finding)));
  return row;
}

function workOrder({ finding, places }) {
  const tick = () => html('span', { class: 'tick' });
  const end = (port) => (port ? [port.node.name, port.number && `${port.number}`, port.cage] : ['', '', '']);
  const rows = places.map(({ port, peer, serial }) => [tick(), ...end(port), ...end(peer), serial]);
  return html('article', { class: places.length <= ROWS_OF_A_SHORT_ORDER ? 'short' : '' },
    html('h3', {}, `${finding.severity} ${finding.check}: ${finding.message} `,
      html('span', { class: 'quiet' }, finding.id)),
    remarks(finding, places),
    table(['Done', 'Device', 'Port', 'Cage', 'Other end', 'Port', 'Cage', 'Serial'],
      rows.length ? rows : [[tick()]]));
}

/* Notes need no work, unless the reader has asked for just those. */
function writeWorkOrders(matches, leftOut) {
  const due = matches.filter(({ finding }) => finding.severity !== 'info' || byId('severity').value);
  const filters = [byId('search').value, byId('severity').value, byId('check').value,
    byId('only-new').checked && 'only new'].filter(Boolean);
  byId('orders').replaceChildren(html('div', {},
    html('h2', {}, counted(due.length, 'work order'), filters.length > 0 && ` for: ${filters.join(', ')}`),
    html('p', {}, leftOut),
    due.map(workOrder)));
}

function showFindings({ findings, findingsLeftOut }, map) {
  const list = byId('list');
  let matches = [];
  const showMore = () => {
    const shown = list.children.length;
    list.append(...matches.slice(shown, shown + FINDINGS_AT_ONCE).map((match) => findingRow(match, map)));
    byId('more').hidden = list.children.length === matches.length;
  };
  const refresh = () => {
    matches = filterFindings(findings);
    byId('tally').textContent = `${matches.length.toLocaleString('en')} of ${counted(findings.length, 'finding')}`;
    list.replaceChildren();
    showMore();
  };

  for (const [check, group] of groupBy(findings, (finding) => finding.check)) {
    byId('check').append(html('option', { value: check }, `${check} (${group.length})`));
  }
  if (findingsLeftOut) {
    byId('left-out').hidden = false;
    byId('left-out').textContent =
      `${counted(findingsLeftOut, 'more finding')} did not fit this page; report.json has them all.`;
  }
  for (const id of ['search', 'only-new']) byId(id).addEventListener('input', refresh);
  for (const id of ['severity', 'check']) byId(id).addEventListener('change', refresh);
  byId('more').addEventListener('click', showMore);
  byId('print').addEventListener('click', () => window.print());
  window.addEventListener('beforeprint', () => writeWorkOrders(matches, byId('left-out').textContent));
  byId('findings').hidden = !findings.length && !findingsLeftOut;
  refresh();
}
