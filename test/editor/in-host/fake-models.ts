import * as vscode from "vscode";

export interface Asked {
  messages: readonly vscode.LanguageModelChatRequestMessage[];
  tools: string[];
}
export type Answer = (asked: Asked) => Promise<{ text?: string; calls?: { name: string; input: object }[] }>;

/** Offers the editor one model, as Copilot would. */
export function offerModel(answer: Answer) {
  let calls = 0;
  const model = {
    id: "one",
    name: "Fake One",
    family: "fake",
    version: "1",
    maxInputTokens: 200_000,
    maxOutputTokens: 8_000,
  };
  // Copilot lists this vendor too, with a larger window and no replies.
  vscode.lm.registerLanguageModelChatProvider("claude-code", {
    provideLanguageModelChatInformation: () => [{ ...model, maxInputTokens: 210_000, capabilities: {} }],
    provideTokenCount: async () => 1,
    provideLanguageModelChatResponse: async () => {},
  });
  return vscode.lm.registerLanguageModelChatProvider("fake", {
    provideLanguageModelChatInformation: () => [{ ...model, capabilities: { toolCalling: true } }],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, messages, options, progress) {
      const reply = await answer({ messages, tools: options.tools?.map(({ name }) => name) ?? [] });
      if (reply.text) progress.report(new vscode.LanguageModelTextPart(reply.text));
      for (const { name, input } of reply.calls ?? [])
        progress.report(new vscode.LanguageModelToolCallPart(`call-${calls++}`, name, input));
    },
  });
}

export const resultsIn = ({ messages }: Asked) =>
  messages
    .flatMap(({ content }) => content)
    .filter((part) => part instanceof vscode.LanguageModelToolResultPart)
    .map(({ content }) => content.map((part) => (part as vscode.LanguageModelTextPart).value).join(""));
