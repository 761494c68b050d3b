import "./markdown.css";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { parseFileReference } from "../../text/file-reference";
import { Code } from "./code";
import { FileLink, linkFiles } from "./file-link";

// Tokens become nodes and never HTML, so a tag in the text is shown as it was written.

const MOST = { characters: 20_000, marks: 1500 };
const MARKS = /[*_~[(<>|\\\n]/g;
const DEEP = /[ \t]{120}|^(?:[ \t]*(?:>|(?:[-+*]|\d+[.)]) )){8}/m;

/** The lexer takes quadratic time, or recurses, on text that no prose resembles. Such text is shown as it is. */
function isTame(text: string): boolean {
  return text.length <= MOST.characters && (text.match(MARKS)?.length ?? 0) <= MOST.marks && !DEEP.test(text);
}

const nodes = (tokens: Token[]): ComponentChildren => tokens.map((token) => node(token as MarkedToken));

function table({ header, rows }: Tokens.Table): VNode {
  return (
    <table>
      <thead>
        <tr>
          {header.map(({ tokens }, index) => (
            <th key={index}>{nodes(tokens)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, row) => (
          <tr key={row}>
            {cells.map(({ tokens }, index) => (
              <td key={index}>{nodes(tokens)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function codeSpan({ text }: Tokens.Codespan): VNode {
  const reference = parseFileReference(text);
  // Without a folder or a line, `cart.total` is as likely to be code.
  const isFile = reference && (reference.line !== undefined || reference.path.includes("/"));
  return <code>{isFile ? <FileLink to={reference}>{text}</FileLink> : text}</code>;
}

/** Only a web address that shows itself leaves the editor, so no text can disguise where a click leads. */
function link({ href, text, raw }: Tokens.Link): ComponentChildren {
  if (/^https?:\/\//.test(href) && text === href) return <a href={href}>{href}</a>;
  const reference = parseFileReference(href);
  return reference ? <FileLink to={reference}>{text.replaceAll("`", "")}</FileLink> : raw;
}

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "heading":
      return <p class="heading">{nodes(token.tokens)}</p>;
    case "blockquote":
      return <blockquote>{nodes(token.tokens)}</blockquote>;
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{nodes(token.items)}</ol> : <ul>{nodes(token.items)}</ul>;
    case "list_item":
      return <li>{nodes(token.tokens)}</li>;
    case "table":
      return table(token);
    case "code":
      return <Code text={token.text} />;
    case "codespan":
      return codeSpan(token);
    case "strong":
      return <strong>{nodes(token.tokens)}</strong>;
    case "em":
      return <em>{nodes(token.tokens)}</em>;
    case "del":
      return <del>{nodes(token.tokens)}</del>;
    case "link":
      return link(token);
    case "text":
      return token.tokens ? nodes(token.tokens) : linkFiles(token.text);
    case "escape":
      return token.text;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "space":
      return null;
    case "html":
    case "image":
    case "def":
      return <span class="verbatim">{token.raw}</span>;
  }
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(
    () => (
      <div class="markdown">
        {isTame(text) ? nodes(Lexer.lex(text, { gfm: true, breaks: true })) : <p class="verbatim">{text}</p>}
      </div>
    ),
    [text],
  );
}
